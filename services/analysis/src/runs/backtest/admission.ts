// A backtest reads Secrets as a run would, but stores no run. A dry-run create shows that run to admission control and
// the audit log. It is sent with the caller's own token, so this service need not impersonate anybody.
import { failedPrecondition } from "@slipway/api/errors";
import { ApiError, collectionPath, type Credentials, KubeClient, PooledTransport } from "@slipway/kube";
import { accountOf, AnalysisRun, type AnalysisRunSpec, apiVersionOf, type Kind } from "@slipway/resources";
import { authorizationOf, type Call } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";

export interface Admission {
  /** This service's own client, for callers whose credentials cannot be forwarded. */
  readonly client: KubeClient;
  /** Only the server's address and CA are used. */
  readonly credentials: Credentials;
  /** Slipway's own namespace. */
  readonly namespace: string;
}

interface ProposedRun {
  readonly namespace: string;
  readonly spec: AnalysisRunSpec;
  /** The spec came with the request, so admission has not seen it as a template either. */
  readonly isInline: boolean;
}

const CALLER_ANNOTATION = "slipway/backtest-by";
const ServiceAccount: Kind = {
  group: "",
  version: "v1",
  kind: "ServiceAccount",
  plural: "serviceaccounts",
  namespaced: true,
};

/** The spec as admission would have it stored. Throws if the run would be rejected. */
export async function admitted(
  proposal: ProposedRun,
  admission: Admission,
  call: Call,
): Promise<AnalysisRunSpec> {
  const own = await asCaller(proposal, admission.credentials, call);
  if (own !== undefined) return own;

  // A Rollout could make this service create a run of any stored template. An inline spec would be admitted under
  // this service's identity, so the caller must be allowed to impersonate it.
  if (proposal.isInline) {
    const account = { kind: ServiceAccount, namespace: admission.namespace, name: accountOf("analysis") };
    await call.authorize({ verb: "impersonate", ...account }).catch((error: unknown) => {
      if (!(error instanceof ServerError) || error.code !== Status.PERMISSION_DENIED) throw error;
      throw new ServerError(
        Status.PERMISSION_DENIED,
        "an inline spec must pass admission as you, which takes a token that the API server accepts: " +
          "give one, or apply the template and backtest it by name",
      );
    });
  }
  return dryRun(admission.client, proposal, call).catch(asRpcError);
}

/** Undefined if the caller has no token, or one whose audience is only Slipway. */
async function asCaller(
  proposal: ProposedRun,
  credentials: Credentials,
  call: Call,
): Promise<AnalysisRunSpec | undefined> {
  const Authorization = authorizationOf(call);
  if (Authorization === undefined) return undefined;
  // The API server would accept this service's certificate before any token.
  const { cert: _cert, key: _key, ...tls } = (await credentials.access()).tls;
  const access = { headers: { Authorization }, tls };
  const transport = new PooledTransport({
    server: credentials.server,
    access: () => Promise.resolve(access),
  });
  try {
    return await dryRun(new KubeClient(transport, { userAgent: accountOf("analysis") }), proposal, call);
  } catch (error) {
    return error instanceof ApiError && error.status === 401 ? undefined : asRpcError(error);
  } finally {
    transport.disconnect();
  }
}

async function dryRun(
  client: KubeClient,
  { namespace, spec }: ProposedRun,
  { caller, signal }: Call,
): Promise<AnalysisRunSpec> {
  const metadata = { generateName: "backtest-", annotations: { [CALLER_ANNOTATION]: caller.user.username } };
  const run = await client.call<AnalysisRun>({
    method: "POST",
    path: collectionPath(AnalysisRun, namespace),
    query: { dryRun: "All" },
    body: { apiVersion: apiVersionOf(AnalysisRun), kind: AnalysisRun.kind, metadata, spec },
    signal,
  });
  return run.spec;
}

function asRpcError(error: unknown): never {
  if (!(error instanceof ApiError) || ![400, 403, 422].includes(error.status)) throw error;
  const message = `the API server refuses the AnalysisRun that this backtest stands for: ${error.message}`;
  throw error.status === 403
    ? new ServerError(Status.PERMISSION_DENIED, message)
    : failedPrecondition(message);
}
