import { failedPrecondition } from "@slipway/api/errors";
import type * as api from "@slipway/api/stages";
import type { ClusterView } from "@slipway/cluster";
import { Freight, namespaceOf, Promotion, Stage } from "@slipway/resources";
import { isControlFlow } from "../reconcilers/stages/observed.ts";
import { freightOf } from "../reconcilers/stages/queue.ts";
import { asChosen, chooseRelease, type Chosen } from "./choose-release.ts";
import { type Judgement, judgeRelease } from "./release.ts";
import { latest, notFound } from "./requests.ts";
import { promotionView, verificationView } from "./views.ts";

type Viewer = ClusterView["viewer"];

/** From the cache while it waits. A verdict is confirmed live. */
export async function readRelease(request: api.WatchReleaseRequest, cluster: Viewer): Promise<api.Release> {
  const { project: namespace } = request;
  const ref = { namespace, name: request.stage };
  const cached = (await cluster.get(Stage, ref)) ?? (await latest(cluster, Stage, ref));
  if (isControlFlow(cached)) throw failedPrecondition(`Stage "${ref.name}" has no steps, and so no releases`);

  const seen = await releaseOf(await findRelease(request, cached, cluster, cluster), cached, cluster);
  if (seen.verdict === "Waiting") return seen;
  // A Promotion that was created a moment ago must not be taken for the one before it.
  const chosen = await findRelease(request, await latest(cluster, Stage, ref), cluster.live, cluster);
  return releaseOf(chosen, await latest(cluster, Stage, ref), cluster);
}

async function findRelease(
  { project: namespace, promotion: name, freight }: api.WatchReleaseRequest,
  stage: Stage,
  reader: Viewer["live"],
  cluster: Viewer,
): Promise<Chosen | Judgement> {
  const isOwn = ({ spec }: Promotion): boolean => spec.stage === stage.metadata.name;
  if (name) {
    const ref = { namespace, name };
    const promotion = (await reader.get(Promotion, ref)) ?? (await latest(cluster, Promotion, ref));
    if (!isOwn(promotion)) throw notFound(Promotion.kind, ref);
    return asChosen(promotion);
  }
  const own = (await reader.list(Promotion, { namespace })).filter(isOwn);
  return chooseRelease(stage, own, freight, freight ? await reader.list(Freight, { namespace }) : []);
}

async function releaseOf(chosen: Chosen | Judgement, stage: Stage, cluster: Viewer): Promise<api.Release> {
  if ("verdict" in chosen)
    return { ...chosen, promotion: undefined, verification: undefined, hasChecks: false };
  const { name, status, promotion } = chosen;
  const { verdict, message, verification } = judgeRelease(name, status, stage);
  const namespace = namespaceOf(stage);
  const freight = promotion && (await cluster.get(Freight, { namespace, name: freightOf(promotion) ?? "" }));
  return {
    verdict,
    message,
    promotion: promotion && promotionView(promotion, freight ? [freight] : []),
    verification: verification && verificationView(verification),
    hasChecks: stage.spec.verification !== undefined || (status?.healthChecks ?? []).length > 0,
  };
}
