import {
  explainer,
  explainService,
  type Explanation,
  handledByAnother,
  heldByStaleBus,
} from "@slipway/api/explain";
import type { ExplainServiceService, Subject } from "@slipway/api/why";
import {
  Application,
  Freight,
  keyOf,
  type KubeObject,
  namespaceOf,
  Promotion,
  Stage,
  Warehouse,
} from "@slipway/resources";
import type { Handlers } from "@slipway/service";
import { z } from "zod";
import { stagesAuthorizedBy } from "../clients/argo-cd/authorized-stages.ts";
import { resourcesWithHealth } from "../clients/argo-cd/resource-health.ts";
import type { StagesContext } from "../context.ts";
import { isInShard } from "../model/shard.ts";
import { isFinished } from "../reconcilers/promotions/phase.ts";
import { explainPromotion } from "../reconcilers/promotions/why.ts";
import { byUpstreamStage } from "../reconcilers/stages/indexes.ts";
import { observeStage, STAGE_INPUTS } from "../reconcilers/stages/observe.ts";
import { explainApplication } from "../reconcilers/stages/why-application.ts";
import type { StageExplanation } from "../reconcilers/stages/why-freight.ts";
import { explainStage } from "../reconcilers/stages/why.ts";
import { explainWarehouse } from "../reconcilers/warehouses/why.ts";

const MAX_UPSTREAM = 50;

const namingApplications = z.object({
  apps: z.array(z.object({ name: z.string().optional(), namespace: z.string().optional() })),
});

export function whyService(context: StagesContext): Handlers<ExplainServiceService> {
  const { scope, settings } = context;
  const cluster = context.cluster.viewer;

  /** What would move by itself does not, if it is not ours or the bus is stale. */
  function unlessIdle(object: KubeObject, explanation: Explanation): Explanation {
    if (!isInShard(object, scope)) return handledByAnother("it is not in Slipway's shard");
    const isHeld = explanation.state === "Moving" && !cluster.isFresh(STAGE_INPUTS);
    return isHeld ? heldByStaleBus(settings.namespace) : explanation;
  }

  /** Those that the steps name outright, and those that the Stage may update, which covers names in expressions. */
  async function applicationsOf(promotion: Promotion): Promise<Subject[]> {
    const { stage, steps = [] } = promotion.spec;
    const argocdSteps = steps.filter(({ uses }) => uses?.startsWith("argocd-"));
    if (argocdSteps.length === 0) return [];
    const named = argocdSteps
      .flatMap(({ config }) => namingApplications.safeParse(config).data?.apps ?? [])
      .map(({ name = "", namespace }) => keyOf({ name, namespace: namespace || settings.argocdNamespace }));
    const stageKey = keyOf({ namespace: namespaceOf(promotion), name: stage });
    return (await cluster.list(Application))
      .filter(
        (each) =>
          named.includes(keyOf(each.metadata)) || stagesAuthorizedBy(each).map(keyOf).includes(stageKey),
      )
      .map((each) => ({ kind: Application.kind, namespace: namespaceOf(each), name: each.metadata.name }));
  }

  /** `known` has each Stage that was reached, so that none is explained twice, even in a ring. */
  async function explainWithUpstream(
    stage: Stage,
    freight: readonly Freight[],
    known: Map<string, string | undefined>,
  ): Promise<StageExplanation> {
    const observed = { ...(await observeStage(stage, cluster, context)), freight };
    const alone = explainStage(observed, Date.now());
    if (!alone.next?.some(({ kind }) => kind === Stage.kind)) return alone;

    known.set(stage.metadata.name, undefined);
    const names = byUpstreamStage(stage);
    for (const name of names) {
      if (known.has(name) || known.size >= MAX_UPSTREAM) continue;
      const upstream = await cluster.get(Stage, { namespace: namespaceOf(stage), name });
      known.set(name, upstream && (await explainWithUpstream(upstream, freight, known)).about);
    }
    return explainStage(observed, Date.now(), new Map(names.map((name) => [name, known.get(name)])));
  }

  return explainService(
    (kind, ref) => cluster.refresh(kind, ref),
    [
      explainer(Stage, async (stage) => {
        // An explanation also names Freight that the Stage cannot have yet.
        const freight = await cluster.list(Freight, { namespace: namespaceOf(stage) });
        return unlessIdle(stage, await explainWithUpstream(stage, freight, new Map()));
      }),
      explainer(Promotion, async (promotion) => {
        const explanation = explainPromotion(promotion, await applicationsOf(promotion));
        const stage = await cluster.get(Stage, {
          namespace: namespaceOf(promotion),
          name: promotion.spec.stage,
        });
        return isFinished(promotion) ? explanation : unlessIdle(stage ?? promotion, explanation);
      }),
      explainer(Warehouse, (warehouse) => unlessIdle(warehouse, explainWarehouse(warehouse))),
      explainer(Application, async (application) =>
        explainApplication(application, await resourcesWithHealth(application, context.client)),
      ),
    ],
  );
}
