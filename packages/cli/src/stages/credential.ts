import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { KARGO, Secret } from "@slipway/resources";
import type { DirectSession } from "../direct.ts";
import { printOutcome } from "../outcome.ts";

export interface CredentialOptions {
  readonly type: string;
  readonly repoUrl: string;
  readonly regex?: boolean;
  readonly username?: string;
  readonly passwordStdin?: boolean;
  readonly sshKeyFile?: string;
  readonly knownHostsFile?: string;
  readonly replace?: boolean;
}

export async function addCredential(
  { client, namespace, format }: DirectSession,
  name: string,
  options: CredentialOptions,
): Promise<void> {
  const values = {
    repoURL: options.repoUrl,
    ...(options.regex && { repoURLIsRegex: "true" }),
    ...(await loginOf(options)),
  };
  const data = Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
  );
  const labels = { [KARGO.credentialType]: options.type };

  const old = options.replace ? await client.get(Secret, { namespace, name }) : undefined;
  if (old === undefined) await client.create(Secret, { metadata: { namespace, name, labels }, data });
  else if (old.metadata.labels?.[KARGO.credentialType] !== options.type)
    throw new Error(
      `the Secret "${name}" is not a credential of the type ${options.type}, so it is left as it is`,
    );
  else {
    const removed = Object.fromEntries(Object.keys(old.data ?? {}).map((key) => [key, null]));
    const { resourceVersion } = old.metadata;
    await client.patch(Secret, old.metadata, {
      metadata: { resourceVersion },
      data: { ...removed, ...data },
    });
  }
  const message = `${old ? "replaced" : "created"} the ${options.type} credential for ${options.repoUrl}`;
  await printOutcome(`secret/${name}`, { changed: true, message }, format);
}

/** No flag takes a secret, which the shell's history and the process list would show. */
async function loginOf(options: CredentialOptions): Promise<Record<string, string>> {
  const { type, repoUrl, regex, username, passwordStdin, sshKeyFile, knownHostsFile } = options;
  if (URL.parse(repoUrl)?.password) throw new Error("the URL must not hold a password; use --password-stdin");
  const isSsh = type === "git" && !/^https?:\/\//i.test(repoUrl);
  if (sshKeyFile !== undefined) {
    if (type !== "git" || !(isSsh || regex))
      throw new Error("an SSH key is for a git repository with an SSH URL");
    const sshKnownHosts = knownHostsFile && (await linesIn(knownHostsFile));
    return { sshPrivateKey: await linesIn(sshKeyFile), ...(sshKnownHosts && { sshKnownHosts }) };
  }
  if (isSsh && !regex)
    throw new Error("a git URL that does not start with https:// is for SSH, and needs --ssh-key-file");
  if (!username || !passwordStdin) throw new Error("give --username and --password-stdin, or --ssh-key-file");
  const password = (await text(process.stdin)).replace(/[\r\n]+$/, "");
  if (password === "") throw new Error("standard input has no password");
  return { username, password };
}

/** ssh reads no key with CRLF, or without its last line break. */
async function linesIn(file: string): Promise<string> {
  return `${new TextDecoder()
    .decode(await readFile(file))
    .replaceAll("\r\n", "\n")
    .trim()}\n`;
}
