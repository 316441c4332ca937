import type { RequestOptions } from "node:https";
import type { ConnectionOptions } from "node:tls";
import type { KubeConfig } from "@kubernetes/client-node";
import { loadKubeconfig } from "./kubeconfig.ts";

export type TlsSettings = Pick<
  ConnectionOptions,
  "ca" | "cert" | "key" | "servername" | "rejectUnauthorized" | "lookup"
>;

export interface Access {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly tls: TlsSettings;
}

export interface Credentials {
  readonly server: URL;
  /** Called for every request, because tokens and certificates rotate. */
  access(): Promise<Access>;
}

/** How long credentials are cached, which saves a few file reads on every request. */
const REUSE_MS = 5000;

/** From the given kubeconfig; without one, from `KUBECONFIG`, the home folder or the pod's ServiceAccount. */
export function loadCredentials(kubeconfig?: string, context?: string): Credentials {
  return credentialsIn(loadKubeconfig(kubeconfig, context));
}

export function credentialsIn(config: KubeConfig): Credentials {
  const cluster = config.getCurrentCluster();
  if (cluster === null) throw new Error("the kubeconfig's current context names no cluster");

  let latest: { readonly at: number; readonly access: Promise<Access> } | undefined;
  return {
    server: new URL(cluster.server),
    access() {
      const now = performance.now();
      if (latest === undefined || now - latest.at > REUSE_MS)
        latest = { at: now, access: readAccess(config) };
      return latest.access;
    },
  };
}

async function readAccess(config: KubeConfig): Promise<Access> {
  const headers: Record<string, string | string[]> = {};
  const options: RequestOptions = { headers };
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, servername, rejectUnauthorized = true, auth } = options;
  const basic = typeof auth === "string" && {
    Authorization: `Basic ${Buffer.from(auth).toString("base64")}`,
  };
  // A token that was written to a file usually ends in a newline.
  for (const [name, value] of Object.entries(headers))
    if (typeof value === "string") headers[name] = value.trim();
  return { headers: { ...basic, ...headers }, tls: { ca, cert, key, servername, rejectUnauthorized } };
}
