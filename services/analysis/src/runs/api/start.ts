import { createHash } from "node:crypto";
import type { StartRunRequest } from "@slipway/api/analysis-runs";
import { failedPrecondition } from "@slipway/api/errors";
import { ApiError, collectionPath, isAlreadyExists, isPathSegment } from "@slipway/kube";
import {
  AnalysisRun,
  type AnalysisRunSpec,
  AnalysisTemplate,
  byAge,
  ClusterAnalysisTemplate,
  INSTANCE_ID_LABEL,
} from "@slipway/resources";
import type { AnalysisContext } from "../../service/context.ts";
import { loadTemplates, mergeTemplates, TemplateError } from "../../templates/index.ts";

/** Holds a digest of the caller and its key. */
const KEY_LABEL = "slipway/run-key";

/** Gives the name of the one run that has the caller's key. Every read is live, so a lagging cache cannot make two. */
export function runStarter(
  context: AnalysisContext,
  instanceId: string,
): (request: StartRunRequest, caller: string) => Promise<string> {
  const { client, scope } = context;
  const inProgress = new Map<string, Promise<string>>();

  /** The oldest run with the key. Given `at`, the oldest other one that existed at its resourceVersion. */
  async function find(namespace: string, digest: string, at?: AnalysisRun): Promise<string | undefined> {
    const { items } = await client.call<{ items: AnalysisRun[] }>({
      method: "GET",
      path: collectionPath(AnalysisRun, namespace),
      query: {
        labelSelector: `${KEY_LABEL}=${digest}`,
        ...(at && { resourceVersion: at.metadata.resourceVersion, resourceVersionMatch: "Exact" }),
      },
    });
    return items.filter(({ metadata }) => metadata.uid !== at?.metadata.uid).sort(byAge)[0]?.metadata.name;
  }

  async function start(request: StartRunRequest, digest: string): Promise<string> {
    const { namespace, name, labels, annotations, owners } = request;
    const existing = await find(namespace, digest);
    if (existing !== undefined) return existing;

    const ours = {
      [KEY_LABEL]: digest,
      ...(!scope.handlesUnlabelledIn(namespace) && { [INSTANCE_ID_LABEL]: instanceId }),
    };
    const metadata = {
      namespace,
      name,
      labels: { ...labels, ...ours },
      annotations,
      ownerReferences: owners,
    };
    let created: AnalysisRun;
    try {
      created = await client.create(AnalysisRun, { metadata, spec: await specOf(request, context) });
    } catch (error) {
      const winner = isAlreadyExists(error) ? await find(namespace, digest) : undefined;
      if (winner !== undefined) return winner;
      throw isRejection(error) ? failedPrecondition(error.message) : error;
    }

    // Another replica may have had the same request under another name. The one that was stored later is deleted.
    const earlier = await find(namespace, digest, created);
    if (earlier !== undefined)
      await client.delete(AnalysisRun, metadata, { propagationPolicy: "Background" });
    return earlier ?? name;
  }

  return (request, caller) => {
    const digest = createHash("sha256").update(`${caller}/${request.key}`).digest("hex").slice(0, 40);
    const id = `${request.namespace}/${digest}`;
    const starting = inProgress.get(id) ?? start(request, digest).finally(() => inProgress.delete(id));
    inProgress.set(id, starting);
    return starting;
  };
}

async function specOf(request: StartRunRequest, { cluster }: AnalysisContext): Promise<AnalysisRunSpec> {
  const { namespace } = request;
  if (request.templates.length === 0) throw new TemplateError("no template is named");
  const templates = request.templates.map(({ name, clusterScope }) => ({ templateName: name, clusterScope }));
  const available = await loadTemplates(templates, async (name, clusterScope) => {
    if (!isPathSegment(name)) return undefined;
    return clusterScope
      ? cluster.live.get(ClusterAnalysisTemplate, { name })
      : cluster.live.get(AnalysisTemplate, { namespace, name });
  });
  const args = Object.entries(request.args).map(([name, value]) => ({ name, value }));
  return mergeTemplates({ templates, args }, available);
}

/** Whether a retry would fail in the same way. */
function isRejection(error: unknown): error is Error {
  return (
    error instanceof TemplateError ||
    isAlreadyExists(error) ||
    (error instanceof ApiError && [400, 403, 404, 422].includes(error.status))
  );
}
