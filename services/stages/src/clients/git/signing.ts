import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ProgramError, run } from "@slipway/programs";
import { TerminalError } from "../../model/terminal-error.ts";
import type { CallOptions } from "./repository.ts";

export interface Person {
  readonly name: string;
  readonly email: string;
  /** An armoured OpenPGP private key, with no passphrase. */
  readonly signingKey?: string | undefined;
}

/** Gives the options under which git commits, tags and rebases as this person, signing if they have a key. */
export async function asCommitter<T>(
  { name, email, signingKey }: Person,
  signal: AbortSignal,
  use: (call: CallOptions) => Promise<T>,
): Promise<T> {
  const config = { "user.name": name, "user.email": email };
  if (!signingKey) return use({ config });

  // Not in the workspace: the agent's socket goes here, and a socket's path has to be short.
  const env = { GNUPGHOME: await mkdtemp(join(tmpdir(), "slipway-gpg-")) };
  try {
    const key = await importKey(signingKey, env, signal);
    return await use({
      env,
      config: { ...config, "user.signingKey": key, "commit.gpgSign": "true", "tag.gpgSign": "true" },
    });
  } finally {
    // gpg-agent exits once its home directory is gone.
    await rm(env.GNUPGHOME, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Resolves with the key's fingerprint. */
async function importKey(key: string, env: Record<string, string>, signal: AbortSignal): Promise<string> {
  const args = ["--batch", "--status-fd=1", "--import"];
  // gpg's error message can quote the key.
  const status = await run("gpg", args, { env, input: key, signal }).catch((error: unknown) => {
    if (error instanceof ProgramError) return error.stdout;
    throw error;
  });
  // Reasons from 16 up mean that a private key was among what was read.
  const fingerprint = /^\[GNUPG:\] IMPORT_OK (?:1[6-9]|[23]\d) (\w+)/m.exec(status)?.[1];
  if (fingerprint === undefined) throw new TerminalError("signingKey is not an OpenPGP private key");
  return fingerprint;
}
