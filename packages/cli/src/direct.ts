// The API server in place of the gateway, always as the same user, so that it can allow nothing more.
import type { Experiment as ExperimentView, Revision } from "@slipway/api/analysis";
import type { Credentials, KubeClient } from "@slipway/kube";
import type { AnalysisRunSpec, AnalysisTemplate, Argument, Experiment } from "@slipway/resources";
import { CliError, cliErrorOf } from "./cli-error.ts";
import { gatewayAddress, gatewayAuthority, givenToken, isLoopback } from "./endpoint.ts";
import { choosesCluster, type CommonOptions } from "./options.ts";
import { type Output, outputOf, type Session } from "./session.ts";

type Verb = `${"promote" | "abort" | "retry" | "pause" | "restart" | "undo"}Rollout` | "setImage";
type Query = `${"get" | "watch"}Rollout` | `${"list" | "watch"}Rollouts`;

export type ExperimentTree = ExperimentView & { readonly replicaSets: readonly Revision[] };

/** The analysis service's own code, run here against the API server. */
interface Direct {
  readonly rollouts: Pick<Session["rollouts"], Verb | Query>;
  describeExperiment(experiment: Experiment): Promise<ExperimentTree>;
  runSpecOf(
    template: AnalysisTemplate,
    namespace: string,
    args: readonly Argument[],
  ): Promise<AnalysisRunSpec>;
}

export type LoadDirect = () => Promise<(client: KubeClient) => Direct>;
export type RolloutSession = Output & Pick<Direct, "rollouts">;
export type DirectSession = Output & Direct & { readonly client: KubeClient };

export interface Cluster {
  readonly client: KubeClient;
  readonly server: URL;
}

export const MAY_BE_ANOTHER =
  "the kubeconfig may be for another cluster than the gateway's address; give --context";

/** For the commands that have no RPC. */
export async function inCluster(
  options: CommonOptions,
  loadDirect: LoadDirect,
  work: (session: DirectSession) => Promise<void>,
): Promise<void> {
  const cluster = await gatewaysCluster(options);
  if (cluster === undefined)
    throw new CliError(`this command uses the Kubernetes API, and ${MAY_BE_ANOTHER}`);
  await directly(cluster, options, loadDirect, work);
}

export async function directly(
  { client, server }: Cluster,
  options: CommonOptions,
  loadDirect: LoadDirect,
  work: (session: DirectSession) => Promise<void>,
): Promise<void> {
  try {
    await work({ ...outputOf(options), ...(await loadDirect())(client), client });
  } catch (error) {
    throw cliErrorOf(error, { title: server.origin });
  } finally {
    client.disconnect();
  }
}

/** Undefined if a gateway given by its address may belong to another cluster than the kubeconfig's. */
export async function gatewaysCluster(options: CommonOptions): Promise<Cluster | undefined> {
  const { clientOf, credentialsOf } = await import("./through-cluster.ts");
  const credentials = credentialsOf({ ...options, token: givenToken(options, process.env) });
  const address = gatewayAddress(options, process.env);
  const isSame =
    address === undefined || choosesCluster(options) || (await isSameHost(address, credentials, options));
  return isSame ? { client: clientOf(options, credentials), server: credentials.server } : undefined;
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
