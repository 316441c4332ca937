import { required } from "@slipway/api/requests";
import type * as api from "@slipway/api/stages";
import type { Index } from "@slipway/cluster";
import { Application, keyOf, namespaceOf, type Ref, Stage } from "@slipway/resources";
import type { StagesContext } from "../context.ts";
import { stagesAuthorizedBy } from "../clients/argo-cd/authorized-stages.ts";
import { byAnalysisRun, byApplication, byUpstreamStage, byWarehouse } from "../reconcilers/stages/indexes.ts";
import { viewContextIn } from "./queries.ts";
import type { Methods } from "./requests.ts";
import { stageView } from "./views.ts";

export function lookups(
  context: StagesContext,
): Methods<
  | "findStagesByAnalysisRun"
  | "findStagesByUpstreamStage"
  | "findStagesByWarehouse"
  | "findStagesByApplication"
> {
  const { cluster } = context;

  async function find(
    project: string,
    index: Index<Stage>,
    value: string,
    named: readonly Ref[] = [],
  ): Promise<{ stages: api.Stage[] }> {
    const found = await Promise.all([
      cluster.list(Stage, { namespace: project, where: { index, values: [value] } }),
      ...named
        .filter(({ namespace }) => !project || namespace === project)
        .map((ref) => cluster.get(Stage, ref)),
    ]);
    const byKey = new Map(
      found.flat().flatMap((stage) => (stage ? [[keyOf(stage.metadata), stage] as const] : [])),
    );
    const views = [...byKey]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(async ([, stage]) => stageView(stage, await viewContextIn(namespaceOf(stage), context)));
    return { stages: await Promise.all(views) };
  }

  return {
    async findStagesByAnalysisRun(request) {
      return find(request.project, byAnalysisRun, keyOf(subjectOf(request)));
    },

    async findStagesByUpstreamStage({ project, name }) {
      return find(project, byUpstreamStage, required("name", name));
    },

    async findStagesByWarehouse({ project, name }) {
      return find(project, byWarehouse, required("name", name));
    },

    async findStagesByApplication(request) {
      const ref = subjectOf(request);
      const application = await cluster.get(Application, ref);
      return find(request.project, byApplication, keyOf(ref), application && stagesAuthorizedBy(application));
    },
  };
}

function subjectOf({ namespace, name }: { namespace: string; name: string }): Ref {
  return { namespace: required("namespace", namespace), name: required("name", name) };
}
