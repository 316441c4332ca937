import type { Reader } from "@slipway/cluster";
import {
  ClusterPromotionTask,
  type Draft,
  namespaceOf,
  type Promotion,
  PromotionTask,
  type Stage,
} from "@slipway/resources";
import { TerminalError } from "../../model/terminal-error.ts";
import { snapshotOf, taskKey } from "./tasks.ts";

export async function readTasks(
  stage: Stage,
  cluster: Reader,
): Promise<Map<string, PromotionTask | undefined>> {
  const references = (stage.spec.promotionTemplate?.spec.steps ?? []).flatMap(({ task }) => task ?? []);
  const tasks = references.map(async (reference) => {
    const { kind, name } = reference;
    const task = await (kind === "ClusterPromotionTask"
      ? cluster.get(ClusterPromotionTask, { name })
      : cluster.get(PromotionTask, { namespace: namespaceOf(stage), name }));
    return [taskKey(reference), task] as const;
  });
  return new Map(await Promise.all(tasks));
}

/** With the Stage's steps in it from the start, since beside Kargo they cannot be put in later. */
export async function completed(
  draft: Draft<Promotion>,
  stage: Stage,
  cluster: Reader,
): Promise<Draft<Promotion>> {
  try {
    const { steps, vars } = snapshotOf(stage, await readTasks(stage, cluster));
    return {
      ...draft,
      spec: { ...draft.spec, steps: [...steps], ...(vars.length > 0 && { vars: [...vars] }) },
    };
  } catch (error) {
    // Admission will say, in the Promotion's status, why it has no steps.
    if (error instanceof TerminalError) return draft;
    throw error;
  }
}
