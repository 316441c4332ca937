// The field reference: an index, and a page for each custom kind.
import { rmSync } from "node:fs";
import { crdManifests } from "@slipway/install";
import { type CrdSpec, fieldsPage, SOURCE } from "./fields-page.ts";
import { write } from "./files.ts";
import { code, page, prose, REFERENCE, table } from "./markdown.ts";

const FOLDER = `${REFERENCE}/fields`;

const ANALYSIS =
  "[Analysis](../analysis.md), [Conditions](../conditions.md) and [Metric providers](../providers.md)";
const PROJECTS = "[Projects](../stages/projects.md)";
const CONFIGS = `${PROJECTS} and [Webhooks](../stages/webhooks.md)`;
const PROMOTIONS = "[Promotions](../stages/promotions.md) and [Expressions](../stages/expressions.md)";
const TRAFFIC = "[TrafficTargets](../traffic-targets.md)";

/** The pages that explain each kind, including the settings that its schema leaves open. */
const EXPLAINED_IN: Readonly<Record<string, string>> = {
  Rollout: "[Rollouts](../rollouts.md) and [Routers](../routers/README.md)",
  Experiment: "[Experiments](../experiments.md)",
  AnalysisRun: ANALYSIS,
  AnalysisTemplate: ANALYSIS,
  ClusterAnalysisTemplate: ANALYSIS,
  TrafficTarget: TRAFFIC,
  Cluster: TRAFFIC,
  Project: PROJECTS,
  ProjectConfig: CONFIGS,
  ClusterConfig: CONFIGS,
  Warehouse: "[Warehouses](../stages/warehouses.md)",
  Freight: PROJECTS,
  Stage: `[Stages](../stages/stages.md), ${PROMOTIONS}`,
  Promotion: PROMOTIONS,
  PromotionTask: PROMOTIONS,
  ClusterPromotionTask: PROMOTIONS,
  ImageBasedUpgrade: "[Node upgrades](../upgrades/README.md)",
  ApplicationHealth: "[GitHub](../github.md)",
};

const INTRODUCTION = `These pages list the fields of each kind that Slipway defines. Use them to look up a field's type, default and meaning.
On a cluster that has Slipway's CRDs, \`kubectl explain\` shows the same descriptions:

\`\`\`sh
kubectl explain rollout.spec.strategy.canary.steps.setWeight
\`\`\`

Slipway applies a default when it reads an object, so you will not usually see the default in the stored object. A description
that starts with "Not supported" marks a field that the CRD accepts for compatibility with another tool, but that Slipway
rejects or ignores.`;

export function generateFields(): void {
  const crds = crdManifests().map((crd) => crd["spec"] as CrdSpec);
  rmSync(FOLDER, { recursive: true, force: true });
  write(`${FOLDER}/README.md`, indexPage(crds));
  for (const crd of crds) {
    const explainedIn = EXPLAINED_IN[crd.names.kind];
    if (explainedIn === undefined) throw new Error(`add the kind ${crd.names.kind} to EXPLAINED_IN`);
    write(`${FOLDER}/${crd.names.singular}.md`, fieldsPage(crd, explainedIn));
  }
}

function indexPage(crds: readonly CrdSpec[]): string {
  const rowOf = ({ names, scope, versions: [{ schema }] }: CrdSpec): string[] => {
    const [firstSentence = ""] = (schema.openAPIV3Schema.description ?? "").split(/(?<=\.) /);
    return [`[${names.kind}](${names.singular}.md)`, scope, prose(firstSentence)];
  };
  const groups = [...new Set(crds.map(({ group }) => group))];
  return page("Field reference", SOURCE, [
    INTRODUCTION,
    ...groups.flatMap((group) => [
      `## ${code(group)}`,
      table(["Kind", "Scope", "Purpose"], crds.filter((crd) => crd.group === group).map(rowOf)),
    ]),
  ]);
}
