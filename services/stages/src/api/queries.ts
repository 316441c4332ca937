import { EventEmitter } from "node:events";
import type * as api from "@slipway/api/stages";
import { Freight, type Kind, namespaceOf, Promotion, Stage, Warehouse } from "@slipway/resources";
import { SharedViews, type Watched } from "@slipway/service";
import type { StagesContext } from "../context.ts";
import { isFinished } from "../reconcilers/promotions/phase.ts";
import { isInShard } from "../model/shard.ts";
import { STAGE_INPUTS } from "../reconcilers/stages/observe.ts";
import { freightOf } from "../reconcilers/stages/queue.ts";
import { readRelease } from "./read-release.ts";
import { latest, type Methods, refTo, requireProject } from "./requests.ts";
import { pipelineView, promotionView, type ViewContext } from "./views.ts";

const SHOWN_KINDS: readonly Kind[] = [Warehouse, Freight, Stage, Promotion];

export async function viewContextIn(
  namespace: string,
  { cluster, scope }: StagesContext,
): Promise<ViewContext> {
  const [freight, promotions] = await Promise.all([
    cluster.viewer.list(Freight, { namespace }),
    cluster.viewer.list(Promotion, { namespace }),
  ]);
  return { freight, promotions, isHandled: (stage) => isInShard(stage, scope) };
}

export function queries(
  context: StagesContext,
): Methods<"getPipeline" | "watchPipeline" | "getPromotion" | "watchPromotion" | "watchRelease"> {
  const cluster = context.cluster.viewer;
  const [pipelines, promotions] = [new SharedViews<api.Pipeline>(), new SharedViews<api.Promotion>()];
  const releases = new SharedViews<api.Release>();
  const changes = new EventEmitter().setMaxListeners(0);
  for (const kind of SHOWN_KINDS)
    context.cluster.onChange(kind, ({ object }) => changes.emit(`in ${namespaceOf(object)}`));

  function watched<View>(project: string, read: () => Promise<View>): Watched<View> {
    const onChange = (listener: () => void): (() => void) => {
      changes.on(`in ${project}`, listener);
      return () => changes.off(`in ${project}`, listener);
    };
    return { read, onChange };
  }

  async function pipelineOf(namespace: string): Promise<api.Pipeline> {
    const [warehouses, stages, viewContext] = await Promise.all([
      cluster.list(Warehouse, { namespace }),
      cluster.list(Stage, { namespace }),
      viewContextIn(namespace, context),
    ]);
    if (warehouses.length + stages.length === 0) await requireProject(namespace, cluster);
    const stale = !cluster.isFresh(STAGE_INPUTS);
    return pipelineView({ project: namespace, warehouses, stages, stale, ...viewContext }, Date.now());
  }

  async function described(promotion: Promotion): Promise<api.Promotion> {
    const freight = await cluster.get(Freight, {
      namespace: namespaceOf(promotion),
      name: freightOf(promotion) ?? "",
    });
    return promotionView(promotion, freight ? [freight] : []);
  }

  /** Ends with the verdict. */
  async function* releasesOf(
    request: api.WatchReleaseRequest,
    signal: AbortSignal,
  ): AsyncGenerator<api.Release> {
    const { project: namespace, stage, promotion, freight } = request;
    const key = { namespace, name: JSON.stringify([stage, promotion, freight]) };
    for await (const release of releases.watch(
      key,
      watched(namespace, () => readRelease(request, cluster)),
      signal,
    )) {
      yield release;
      if (release.verdict !== "Waiting") return;
    }
  }

  return {
    async getPipeline({ project }) {
      return { pipeline: await pipelineOf(project) };
    },

    async *watchPipeline({ project }, { signal }) {
      const view = watched(project, () => pipelineOf(project));
      for await (const pipeline of pipelines.watch({ namespace: project }, view, signal)) yield { pipeline };
    },

    async getPromotion({ project, name }) {
      const ref = refTo(project, "name", name);
      return { promotion: await described(await latest(cluster, Promotion, ref)) };
    },

    async *watchPromotion({ project, name }, { signal }) {
      const ref = refTo(project, "name", name);
      const read = async (): Promise<api.Promotion> =>
        described((await cluster.get(Promotion, ref)) ?? (await latest(cluster, Promotion, ref)));
      for await (const promotion of promotions.watch(ref, watched(project, read), signal)) {
        yield { promotion };
        if (isFinished({ status: { phase: promotion.phase } })) return;
      }
    },

    async *watchRelease(request, { signal }) {
      // Once a Promotion is found, it alone is followed. The rollback after it must not pass for its success.
      let { promotion } = request;
      for await (const release of promotion ? [] : releasesOf(request, signal)) {
        if (release.promotion && release.verdict === "Waiting") {
          promotion = release.promotion.name;
          break;
        }
        yield { release };
      }
      if (promotion === "") return;
      for await (const release of releasesOf({ ...request, promotion }, signal)) yield { release };
    },
  };
}
