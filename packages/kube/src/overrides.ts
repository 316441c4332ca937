// kubectl's flags that override parts of a kubeconfig.
import { type Cluster, KubeConfig } from "@kubernetes/client-node";
import { type Impersonation, loadKubeconfig, type KubeconfigUser, NoKubeconfigError } from "./kubeconfig.ts";

export interface Overrides {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
  readonly clusterName?: string | undefined;
  readonly user?: string | undefined;
  readonly server?: string | undefined;
  readonly certificateAuthority?: string | undefined;
  readonly insecureSkipTlsVerify?: boolean | undefined;
  readonly tlsServerName?: string | undefined;
  readonly clientCertificate?: string | undefined;
  readonly clientKey?: string | undefined;
  /** Replaces the whole user, whose certificate would otherwise count before it. */
  readonly token?: string | undefined;
  readonly impersonation?: Impersonation | undefined;
}

/** The library knows only `as`, and would drop the groups, the uid and the extras. */
class ImpersonatingConfig extends KubeConfig {
  override async applyToHTTPSOptions(
    options: Parameters<KubeConfig["applyToHTTPSOptions"]>[0],
  ): Promise<void> {
    await super.applyToHTTPSOptions(options);
    const impersonation = impersonationIn(this);
    if (impersonation) Object.assign((options.headers ??= {}), headersOf(impersonation));
  }
}

/** A kubeconfig with only the one context that the flags describe. */
export function overriddenKubeconfig(overrides: Overrides, env = process.env): KubeConfig {
  const loaded = loadUnlessNeedless(overrides, env);
  const context = loaded.getContextObject(loaded.currentContext);
  const [clusterName, userName] = [
    overrides.clusterName || context?.cluster,
    overrides.user || context?.user,
  ];
  const [cluster, user] = [loaded.getCluster(clusterName ?? ""), loaded.getUser(userName ?? "")];
  if (overrides.clusterName && !cluster) throw new Error(`the kubeconfig has no cluster "${clusterName}"`);
  if (overrides.user && !user) throw new Error(`the kubeconfig has no user "${userName}"`);

  const name = loaded.currentContext || "default";
  const config = new ImpersonatingConfig();
  config.loadFromOptions({
    clusters: [{ ...clusterWith(cluster, overrides), name }],
    users: [{ ...userWith(user, overrides), name }],
    contexts: [{ name, cluster: name, user: name }],
    currentContext: name,
  });
  return config;
}

export function impersonationIn(config: KubeConfig): Impersonation | undefined {
  return (config.getCurrentUser() as KubeconfigUser | null)?.impersonation;
}

function loadUnlessNeedless({ kubeconfig, context, server }: Overrides, env: NodeJS.ProcessEnv): KubeConfig {
  try {
    return loadKubeconfig(kubeconfig || undefined, context || undefined, env);
  } catch (error) {
    if (error instanceof NoKubeconfigError && server && !context) return new KubeConfig();
    throw error;
  }
}

function clusterWith(cluster: Cluster | null, overrides: Overrides): Omit<Cluster, "name"> {
  const { certificateAuthority: caFile, insecureSkipTlsVerify, tlsServerName } = overrides;
  const given = overrides.server || cluster?.server;
  if (!given) throw new Error("the kubeconfig's current context names no cluster");
  const server = given.includes("://") ? given : `https://${given}`;
  if (!URL.canParse(server)) throw new Error(`"${given}" is not the address of an API server`);
  // The library allows plain HTTP, as `kubectl proxy` serves, only with verification off.
  const skipTLSVerify =
    server.startsWith("http:") || (insecureSkipTlsVerify ?? (!caFile && cluster?.skipTLSVerify === true));
  const { caData: _data, tlsServerName: storedName, ...rest } = cluster ?? ({} as Partial<Cluster>);
  const serverName = tlsServerName || (overrides.server ? undefined : storedName);
  return {
    ...rest,
    ...(caFile ? { caFile } : cluster?.caData && { caData: cluster.caData }),
    ...(serverName && { tlsServerName: serverName }),
    server,
    skipTLSVerify,
  };
}

function userWith(user: KubeconfigUser | null, overrides: Overrides): Omit<KubeconfigUser, "name"> {
  const { token, clientCertificate: certFile, clientKey: keyFile, impersonation } = overrides;
  if (Boolean(certFile) !== Boolean(keyFile))
    throw new Error("give --client-certificate and --client-key together");
  if (token && certFile) throw new Error("give either --token or --client-certificate");
  const given = token ? { token } : certFile && keyFile && { certFile, keyFile };
  return { ...(given || user), ...(impersonation && { impersonation }) };
}

function headersOf({ username, uid, groups = [], extra = {} }: Impersonation): object {
  const extras = Object.entries(extra).map(([key, values]) => [
    `Impersonate-Extra-${encodeURIComponent(key)}`,
    values,
  ]);
  return {
    "Impersonate-User": username,
    ...(uid && { "Impersonate-Uid": uid }),
    ...(groups.length > 0 && { "Impersonate-Group": groups }),
    ...(Object.fromEntries(extras) as object),
  };
}
