import { ProgramError } from "@slipway/programs";
import { type Credential, withCredentialHint } from "../../../clients/credentials/credential.ts";
import type { Scratch } from "../scratch.ts";

export type RunHelm = (args: readonly string[]) => Promise<void>;

/** Helm exits with 1 whatever went wrong, so only its words show that a credential may be at fault. */
const REFUSED = /\b40[134]\b|unauthorized|denied|credential|: not found/i;

/** Runs helm. If a repository refused it, the error names that repository's credential. */
export function namingCredentials(scratch: Scratch, credentials: ReadonlyMap<string, Credential>): RunHelm {
  // Helm reports an index that it could not read on standard output, and fails only once it needs that index.
  let stdout = "";
  return async (args) => {
    try {
      stdout += await scratch.run("helm", args);
    } catch (error) {
      if (!(error instanceof ProgramError)) throw error;
      const refusals = `${stdout}${error.stdout}\n${error.stderr}`
        .split("\n")
        .filter((line) => REFUSED.test(line));
      if (refusals.length === 0) throw error;

      const all = [...credentials];
      const named = all.filter(([url]) => refusals.some((line) => mentions(line, url)));
      const hints = (named.length > 0 ? named : all).map(([url, credential]) =>
        withCredentialHint(`cannot read ${withoutLogin(url)}`, credential),
      );
      const unreported = refusals.filter((line) => !error.stderr.includes(line)).map((line) => line.trim());
      const stderr = [error.stderr.trim(), ...unreported, ...hints].join("\n");
      throw new ProgramError(error.program, error.exitCode, error.stdout, stderr);
    }
  };
}

/** A registry's URLs have `/v2` between the host and the path. */
function mentions(line: string, url: string): boolean {
  const { host, pathname } = new URL(url);
  return line.includes(host) && line.includes(pathname.replace(/\/$/, ""));
}

/** A user name may be a token. */
function withoutLogin(url: string): string {
  return url.replace(/\/\/[^/]*@/, "//");
}
