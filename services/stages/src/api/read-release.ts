import { failedPrecondition } from "@slipway/api/errors";
import type * as api from "@slipway/api/stages";
import type { ClusterView } from "@slipway/cluster";
import { Freight, Promotion, Stage } from "@slipway/resources";
import { isControlFlow } from "../reconcilers/stages/observed.ts";
import { freightOf } from "../reconcilers/stages/queue.ts";
import { freightMatching } from "./choose-freight.ts";
import { judgeRelease, latestRelease } from "./release.ts";
import { latest, notFound } from "./requests.ts";
import { promotionView, verificationView } from "./views.ts";

type Viewer = ClusterView["viewer"];

/** From the cache while it waits. A verdict is confirmed live. */
export async function readRelease(request: api.WatchReleaseRequest, cluster: Viewer): Promise<api.Release> {
  const { project: namespace } = request;
  const ref = { namespace, name: request.stage };
  const cached = (await cluster.get(Stage, ref)) ?? (await latest(cluster, Stage, ref));
  if (isControlFlow(cached)) throw failedPrecondition(`Stage "${ref.name}" has no steps, and so no releases`);

  const seen = await releaseOf(
    request,
    await findPromotion(request, cached, cluster, cluster),
    cached,
    cluster,
  );
  if (seen.verdict === "Waiting") return seen;
  // A Promotion that was created a moment ago must not be taken for the one before it.
  const promotion = await findPromotion(request, await latest(cluster, Stage, ref), cluster.live, cluster);
  return releaseOf(request, promotion, await latest(cluster, Stage, ref), cluster);
}

async function findPromotion(
  { project: namespace, promotion: name, freight }: api.WatchReleaseRequest,
  stage: Stage,
  reader: Viewer["live"],
  cluster: Viewer,
): Promise<Promotion | undefined> {
  const isOwn = ({ spec }: Promotion): boolean => spec.stage === stage.metadata.name;
  if (name) {
    const ref = { namespace, name };
    const promotion = (await reader.get(Promotion, ref)) ?? (await latest(cluster, Promotion, ref));
    if (!isOwn(promotion)) throw notFound(Promotion.kind, ref);
    return promotion;
  }
  const own = (await reader.list(Promotion, { namespace })).filter(isOwn);
  if (freight === "") return latestRelease(stage, own);
  const matches = freightMatching(freight, await cluster.list(Freight, { namespace }));
  const names = new Set(matches.map(({ metadata }) => metadata.name));
  return latestRelease(
    stage,
    own.filter((each) => names.has(freightOf(each) ?? "")),
  );
}

async function releaseOf(
  { project: namespace, freight: asked }: api.WatchReleaseRequest,
  promotion: Promotion | undefined,
  stage: Stage,
  cluster: Viewer,
): Promise<api.Release> {
  const last = asked === "" ? stage.status?.lastPromotion : undefined;
  // Once the Promotion has been deleted, the Stage's copy is all that is left.
  const [name, status] = promotion ? [promotion.metadata.name, promotion.status] : [last?.name, last?.status];
  if (name === undefined) {
    const message = asked ? `no Freight "${asked}" has been promoted yet` : "nothing has been promoted yet";
    return { verdict: "Waiting", message, promotion: undefined, verification: undefined, hasChecks: false };
  }
  const { verdict, message, verification } = judgeRelease(name, status, stage);
  const freight = promotion && (await cluster.get(Freight, { namespace, name: freightOf(promotion) ?? "" }));
  return {
    verdict,
    message,
    promotion: promotion && promotionView(promotion, freight ? [freight] : []),
    verification: verification && verificationView(verification),
    hasChecks: stage.spec.verification !== undefined || (status?.healthChecks ?? []).length > 0,
  };
}
