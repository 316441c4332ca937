import { devNull } from "node:os";
import { checkHost, portOf, SecretMasker } from "@slipway/http";
import { ProgramError, run } from "@slipway/programs";
import type { Credential } from "../credentials/credential.ts";
import { withGuardedProxy } from "../egress/proxy.ts";
import type { Address } from "./address.ts";
import { explainFailure } from "./refusal.ts";
import { withinSizeLimit } from "./size-limit.ts";
import { withSsh } from "./ssh.ts";

export interface Remote {
  readonly address: Address;
  readonly credential: Credential | undefined;
  readonly insecureSkipTLSVerify?: boolean | undefined;
}

export type Variables = Readonly<Record<string, string>>;

export interface GitOptions {
  /** Always named, so that git never looks for one among a Promotion's files. */
  readonly gitDir: string;
  /** For a linked work tree: the bare repository that has its objects and refs. */
  readonly cloneDir?: string | undefined;
  readonly workTree?: string | undefined;
  /** Known to git as `origin`. */
  readonly remote: Remote;
  /** How much of the disk the repository and its work tree may take. */
  readonly maxMiB: number;
  /** Set if the next command is a checkout, which is measured together with what this one has fetched. */
  readonly isMeasuredNext?: boolean | undefined;
  readonly config?: Variables | undefined;
  readonly env?: Variables | undefined;
  readonly input?: string | undefined;
  readonly signal: AbortSignal;
}

const NETWORK_COMMANDS = ["fetch", "ls-remote", "push"];

const CONFIG = {
  "core.hooksPath": devNull,
  "core.protectNTFS": "true",
  "core.protectHFS": "true",
  // Automatic gc and maintenance would leave a process behind, and could prune what only a checkout refers to.
  "gc.auto": "0",
  "maintenance.auto": "false",
  // No repository here has to outlast the machine's crash.
  "core.fsync": "none",
  // One pack is cheaper to write, to measure and to remove than a file for each object.
  "fetch.unpackLimit": "1",
  "fetch.recurseSubmodules": "false",
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "120",
};

const ENV = {
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_ATTR_NOSYSTEM: "1",
  // A command can reach a server only through `withConnection`.
  GIT_ALLOW_PROTOCOL: "none",
  GIT_TERMINAL_PROMPT: "0",
};

/** `printf` is built into the shell, so the password is in no process's arguments. */
const PASSWORD_HELPER = String.raw`!f() { printf 'username=%s\npassword=%s\n' "$SLIPWAY_USERNAME" "$SLIPWAY_PASSWORD"; }; f`;

/** Runs git with none of this machine's configuration or keys. Its own is passed in the environment, never stored. */
export async function runGit(args: readonly string[], options: GitOptions): Promise<string> {
  const { gitDir, workTree, remote, input = "" } = options;
  const { address, credential } = remote;
  const config = {
    ...CONFIG,
    "remote.origin.url": address.url,
    [`http.${address.transport === "http" ? `${address.origin}.` : ""}sslVerify`]: `${!remote.insecureSkipTLSVerify}`,
    // Unlike an extra header, a helper is asked anew, and by host, after a redirect.
    ...(credential?.kind === "password" && { [`credential.${address.origin}.helper`]: PASSWORD_HELPER }),
    ...options.config,
  };
  const env = {
    ...ENV,
    ...configVariables(config),
    ...options.env,
    HOME: gitDir,
    GIT_DIR: gitDir,
    GIT_WORK_TREE: workTree,
    GIT_SSL_CAINFO: process.env.SSL_CERT_FILE,
    GIT_SSL_CAPATH: process.env.SSL_CERT_DIR,
  };

  const git = (more: Variables): Promise<string> =>
    withinSizeLimit(args[0] ?? "", options, (signal) =>
      run("git", args, { cwd: workTree ?? gitDir, env: { ...env, ...more }, input, signal }),
    );
  // In a blobless clone, any command may fetch a file's content.
  const mayConnect = NETWORK_COMMANDS.includes(args[0] ?? "") || "remote.origin.promisor" in config;
  try {
    return await (mayConnect ? withConnection(options, git) : git({}));
  } catch (error) {
    throw error instanceof ProgramError ? maskedError(error, `git ${args[0]}`, remote) : error;
  }
}

function configVariables(config: Variables): Variables {
  const entries = Object.entries(config);
  const pairs = entries.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: `${entries.length}`, ...Object.fromEntries(pairs) };
}

/** Gives `use` the variables with which git reaches its server, at no address that the guard refuses. */
async function withConnection<T>(
  { remote: { address, credential }, gitDir }: GitOptions,
  use: (env: Variables) => Promise<T>,
): Promise<T> {
  if (address.transport === "ssh")
    return withSsh(address, credential, gitDir, (env) => use({ ...env, GIT_ALLOW_PROTOCOL: "ssh" }));

  const origin = new URL(address.origin);
  // This is the only check for a service whose own proxy speaks SOCKS.
  await checkHost(origin.hostname, portOf(origin));
  const login = credential?.kind === "password" && {
    SLIPWAY_USERNAME: credential.username,
    SLIPWAY_PASSWORD: credential.password,
  };
  return withGuardedProxy("git", (env) => use({ ...env, ...login, GIT_ALLOW_PROTOCOL: "http:https" }));
}

/** Masks the password, because git's output goes into a status and a server may echo what it was sent. */
function maskedError(error: ProgramError, command: string, { credential }: Remote): ProgramError {
  const masker = new SecretMasker(
    credential?.kind === "password" && [`${credential.username}:${credential.password}`, credential.password],
  );
  const stderr = explainFailure(masker.mask(error.stderr), credential);
  return new ProgramError(command, error.exitCode, masker.mask(error.stdout), stderr);
}
