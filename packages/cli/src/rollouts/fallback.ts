// `get`, `abort` and `undo` must work during an outage, so they fall back on the API server when the gateway is down.
import type { Credentials, KubeClient } from "@slipway/kube";
import { ClientError, ServerError, Status } from "nice-grpc";
import { gatewayAddress, gatewayAuthority, isLoopback } from "../endpoint.ts";
import { CliError } from "../cli-error.ts";
import type { CommonOptions } from "../options.ts";
import type { Session } from "../session.ts";
import { warn } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";

type DirectMethod = "getRollout" | "listRollouts" | "watchRollout" | "abortRollout" | "undoRollout";

/** The analysis service's own code, run here against the API server. */
export type LoadDirect = () => Promise<
  (client: KubeClient) => { [Name in DirectMethod]: (request: never) => unknown }
>;

const PROBE_MS = 4000;

/**
 * Probes the gateway first, and never falls back after a call: an `undo` whose response was lost must not be repeated.
 */
export async function withFallback(
  session: Session,
  options: CommonOptions,
  loadDirect: LoadDirect,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const connectionError = await probeGateway(session);
  const cluster = connectionError === undefined ? undefined : await sameCluster(options);
  if (connectionError === undefined || cluster === undefined) return work(session);

  const { client, server } = cluster;
  warn(
    `Slipway's API is unreachable (${printable(connectionError)}); using the Kubernetes API directly, at ${server.origin}`,
  );
  try {
    await work({
      ...session,
      rollouts: { ...session.rollouts, ...(await loadDirect())(client) } as Session["rollouts"],
    });
  } catch (error) {
    throw error instanceof ServerError ? new CliError(error.details, { cause: error }) : error;
  } finally {
    client.disconnect();
  }
}

/** Returns why the gateway is unreachable. Any response counts as reachable, even an error. */
async function probeGateway({ rollouts, connectionError }: Session): Promise<string | undefined> {
  const signal = AbortSignal.timeout(PROBE_MS);
  try {
    await rollouts.getRollout({ namespace: "", name: "" }, { signal });
  } catch (error) {
    if (signal.aborted) return `no answer within ${PROBE_MS} ms`;
    if (error instanceof ClientError && error.code === Status.UNAVAILABLE)
      return connectionError() ?? error.details.replace(/\s*Resolution note:\s*$/, "");
  }
  return undefined;
}

/** Undefined without a kubeconfig, or if a gateway given by its address may belong to another cluster. */
async function sameCluster(options: CommonOptions): Promise<{ client: KubeClient; server: URL } | undefined> {
  const [{ clientOf }, { loadCredentials }] = await Promise.all([
    import("../through-cluster.ts"),
    import("@slipway/kube"),
  ]);
  const { kubeconfig, context } = options;
  const address = gatewayAddress(options, process.env);
  try {
    const credentials = loadCredentials(kubeconfig, context);
    const isNamed = address === undefined || (kubeconfig ?? context) !== undefined;
    if (!isNamed && !(await isSameHost(address, credentials, options))) return undefined;
    return { client: clientOf(options), server: credentials.server };
  } catch {
    return undefined;
  }
}

/** Loopback can be a port-forward to anywhere, so there the certificate authority has to be the same too. */
async function isSameHost(
  address: string,
  credentials: Credentials,
  options: CommonOptions,
): Promise<boolean> {
  const { hostname } = credentials.server;
  if (URL.parse(`https://${address}`)?.hostname !== hostname) return false;
  if (!isLoopback(hostname)) return true;
  const [ours, { tls }] = [gatewayAuthority(options, process.env), await credentials.access()];
  return ours !== undefined && ours.equals(Buffer.from((tls.ca ?? "") as string));
}
