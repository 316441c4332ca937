import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig, type User } from "@kubernetes/client-node";
import { messageOf } from "@slipway/async";
import { readValues } from "./yaml/index.ts";

interface Named {
  readonly name: string;
}

interface Plugin {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly env?: readonly object[] | null;
}

/** The fields of a user that the library drops. */
interface StoredUser {
  readonly tokenFile?: string;
  readonly as?: string;
  readonly "as-uid"?: string;
  readonly "as-groups"?: string[] | null;
  readonly "as-user-extra"?: Record<string, string[]> | null;
}

interface Document {
  readonly users?: readonly (Named & { readonly user?: StoredUser | null })[] | null;
}

export interface Impersonation {
  readonly username: string;
  readonly uid?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly extra?: Readonly<Record<string, readonly string[]>> | undefined;
}

export type KubeconfigUser = User & { readonly impersonation?: Impersonation | undefined };

export class NoKubeconfigError extends Error {
  override readonly name = "NoKubeconfigError";
}

/**
 * Reads kubeconfigs as kubectl does. Left to itself, the library refuses a list of files in which one is missing or two
 * share a name, takes the last file's context, and falls back on localhost.
 */
export function loadKubeconfig(path?: string, context?: string, env = process.env): KubeConfig {
  const listed = (env["KUBECONFIG"] || join(homedir(), ".kube", "config")).split(delimiter);
  const files = (path === undefined ? listed.filter((each) => existsSync(each)) : [path]).map(readFile);
  const config = new KubeConfig();
  if (files.length > 0) {
    config.loadFromOptions({
      clusters: files.flatMap(({ clusters }) => clusters),
      users: files.flatMap(({ users }) => users),
      contexts: files.flatMap(({ contexts }) => contexts),
      currentContext: files.find(({ currentContext }) => currentContext)?.currentContext,
    });
  } else if (env["KUBERNETES_SERVICE_HOST"]) {
    config.loadFromCluster();
  } else {
    throw new NoKubeconfigError(`there is no kubeconfig at ${listed.join(" or ")}`);
  }

  if (context === undefined) return config;
  if (config.getContextObject(context) === null)
    throw new Error(`the kubeconfig has no context "${context}"`);
  config.setCurrentContext(context);
  return config;
}

function readFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const document = readValues(readFileSync(path))[0] as Document | undefined;
    if (document === undefined) return config;
    config.loadFromString(JSON.stringify({ apiVersion: "v1", ...document }), { onInvalidEntry: "filter" });
    config.makePathsAbsolute(dirname(resolve(path)));
    config.users = config.users.map((user) => {
      const stored = document.users?.find(({ name }) => name === user.name)?.user ?? {};
      return {
        ...asKubectlReads(user, stored.tokenFile, dirname(path)),
        impersonation: impersonationOf(stored),
      };
    });
    return config;
  } catch (cause) {
    // The library's errors may go on to quote the file, tokens and all. For that reason the cause is left out too.
    throw new Error(`cannot read the kubeconfig ${path}: ${messageOf(cause).split("\n")[0]}`);
  }
}

function impersonationOf(user: StoredUser): Impersonation | undefined {
  const { as: username, "as-uid": uid, "as-groups": groups, "as-user-extra": extra } = user;
  return username ? { username, uid, groups: groups ?? undefined, extra: extra ?? undefined } : undefined;
}

function asKubectlReads(user: User, tokenFile: string | undefined, folder: string): User {
  // The library knows this field only in the form that it gives a pod's token, which it reads anew as it rotates.
  if (tokenFile)
    return {
      ...user,
      authProvider: { name: "tokenFile", config: { tokenFile: resolve(folder, tokenFile) } },
    };
  const plugin = user.exec as Plugin | undefined;
  if (!plugin?.command) return user;

  const { apiVersion, command, env } = plugin;
  // The library gives a plugin no terminal, so it must not ask anything.
  const info = JSON.stringify({ apiVersion, kind: "ExecCredential", spec: { interactive: false } });
  const exec = {
    ...plugin,
    command: command.includes("/") ? resolve(folder, command) : command,
    env: [...(env ?? []), { name: "KUBERNETES_EXEC_INFO", value: info }],
  };
  return { ...user, exec };
}
