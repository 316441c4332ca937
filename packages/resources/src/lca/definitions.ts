import { ageColumn, type CelRule, type Column, type Definition } from "../schema.ts";
import { ImageBasedUpgrade } from "./kinds.ts";
import { IBU_NAME, IBU_REPORTS } from "./names.ts";
import { ibuSpec, ibuStatus } from "./schemas.ts";

const wasIdle =
  "has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.type == 'Idle' && c.status == 'True')";
const stageOf = (object: string): string => `(has(${object}.spec.stage) ? ${object}.spec.stage : 'Idle')`;

function fixedWhileBusy(field: string): CelRule {
  const [now, before] = [`self.spec.${field}`, `oldSelf.spec.${field}`];
  const unchanged = `has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before})`;
  return {
    rule: `!has(oldSelf.status) || (${wasIdle}) || ${stageOf("self")} == 'Idle' || (${unchanged})`,
    message: `can not change spec.${field} while ibu is in progress`,
  };
}

function wideColumn(name: string, annotation: string): Column {
  return { name, type: "string", jsonPath: `.metadata.annotations.${annotation}`, priority: 1 };
}

export const lcaDefinitions: readonly Definition[] = [
  {
    kind: ImageBasedUpgrade,
    description:
      "An ImageBasedUpgrade moves the node of a single-node cluster to a new OS image, and rolls it back if the new image fails. The `ibu` service creates the only one, which is named `upgrade`.",
    shortNames: ["ibu"],
    spec: ibuSpec,
    status: ibuStatus,
    subresources: { status: {} },
    rules: [
      {
        rule: `self.metadata.name == '${IBU_NAME}'`,
        message: `ibu is a singleton, metadata.name must be '${IBU_NAME}'`,
      },
      ...["seedImageRef", "oadpContent", "extraManifests", "autoRollbackOnFailure"].map(fixedWhileBusy),
      {
        rule: [
          "!has(oldSelf.status)",
          `${stageOf("self")} == ${stageOf("oldSelf")}`,
          `has(oldSelf.status.validNextStages) && ${stageOf("self")} in oldSelf.status.validNextStages`,
        ].join(" || "),
        message:
          "the stage transition is not permitted. Please refer to status.validNextStages for valid transitions. " +
          "If status.validNextStages is not present, it indicates that no transitions are currently allowed",
      },
    ],
    columns: [
      ageColumn,
      { name: "Desired Stage", type: "string", jsonPath: ".spec.stage" },
      { name: "State", type: "string", jsonPath: ".status.conditions[-1:].reason" },
      { name: "Details", type: "string", jsonPath: ".status.conditions[-1:].message" },
      wideColumn("Running", IBU_REPORTS.runningVersion),
      wideColumn("Last Upgrade", IBU_REPORTS.lastUpgrade),
    ],
  },
];
