import { Freight, Promotion, Stage } from "@slipway/resources";
import type { StagesContext } from "../context.ts";
import { newestFirst } from "../reconcilers/stages/availability.ts";
import { oldestFirst } from "../reconcilers/stages/queue.ts";
import { freightMatching } from "./choose-freight.ts";
import { type Methods, requireProject } from "./requests.ts";
import { freightView, promotionView } from "./views.ts";

const LIMIT = { default: 100, max: 1000 };

export function lists(context: StagesContext): Methods<"listFreight" | "listPromotions"> {
  const cluster = context.cluster.viewer;
  return {
    async listFreight({ project: namespace, warehouse, freight: asked, limit }) {
      const [all, stages] = await Promise.all([
        cluster.list(Freight, { namespace }),
        cluster.list(Stage, { namespace }),
      ]);
      if (all.length === 0) await requireProject(namespace, cluster);
      const found = (asked ? freightMatching(asked, all) : all).filter(
        ({ origin }) => !warehouse || origin.name === warehouse,
      );
      const shown = limited(found.sort(newestFirst), limit);
      return { freight: shown.map((each) => freightView(each, stages, Date.now())), total: found.length };
    },

    async listPromotions({ project: namespace, stage, limit }) {
      const [all, freight] = await Promise.all([
        cluster.list(Promotion, { namespace }),
        cluster.list(Freight, { namespace }),
      ]);
      if (all.length === 0) await requireProject(namespace, cluster);
      const found = all.filter(({ spec }) => !stage || spec.stage === stage);
      const shown = limited(found.sort(oldestFirst).reverse(), limit);
      return {
        promotions: shown.map((each) => ({ ...promotionView(each, freight), steps: [] })),
        total: found.length,
      };
    },
  };
}

function limited<T>(items: readonly T[], limit: number): T[] {
  return items.slice(0, Math.min(limit || LIMIT.default, LIMIT.max));
}
