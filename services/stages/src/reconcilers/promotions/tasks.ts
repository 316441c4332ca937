import type { Promotion, PromotionStep, PromotionTask, Stage, Variable } from "@slipway/resources";
import { TerminalError } from "../../model/terminal-error.ts";

export type TaskReference = NonNullable<PromotionStep["task"]>;

/** A step of an admitted Promotion. */
export type NamedStep = PromotionStep & { readonly as: string; readonly uses: string };

export interface Snapshot {
  readonly vars: readonly Variable[];
  readonly steps: readonly NamedStep[];
}

const SEPARATOR = "::";
const NOT_BESIDE_A_TASK = ["uses", "if", "config", "retry", "continueOnError"] as const;

export function taskKey({ kind = "PromotionTask", name }: TaskReference): string {
  return `${kind} ${name}`;
}

/** The alias of the task that a step came from, if any. */
export function taskOf(alias: string): string | undefined {
  const end = alias.indexOf(SEPARATOR);
  return end < 0 ? undefined : alias.slice(0, end);
}

export function aliasIn(task: string | undefined, alias: string): string {
  return task === undefined ? alias : task + SEPARATOR + alias;
}

/** The Stage's steps as they are now, each with an alias, and with tasks (by `taskKey`) expanded. */
export function snapshotOf(
  { metadata, spec }: Stage,
  tasks: ReadonlyMap<string, PromotionTask | undefined>,
): Snapshot {
  const template = spec.promotionTemplate?.spec;
  const vars = [...(spec.vars ?? []), ...(template?.vars ?? [])];
  const steps = (template?.steps ?? []).flatMap((step, index) =>
    step.task === undefined
      ? [named(step, step.as || `step-${index + 1}`)]
      : expand(step, step.as || `task-${index + 1}`, taskKey(step.task), tasks, vars),
  );
  if (steps.length === 0) throw new TerminalError(`Stage ${metadata.name} has no promotion steps`);
  const repeated = steps.find((step, index) => steps.findIndex(({ as }) => as === step.as) < index);
  if (repeated) throw new TerminalError(`two steps have the alias ${repeated.as}`);
  return { vars, steps };
}

/** The steps that Kargo's webhook has given a Promotion. */
export function snapshotIn({ spec: { vars = [], steps = [] } }: Promotion): Snapshot {
  return { vars, steps: steps.map((step, index) => named(step, step.as || `step-${index + 1}`)) };
}

function expand(
  caller: PromotionStep,
  alias: string,
  key: string,
  tasks: ReadonlyMap<string, PromotionTask | undefined>,
  promotionVars: readonly Variable[],
): NamedStep[] {
  const extra = NOT_BESIDE_A_TASK.find((field) => caller[field]);
  if (extra) throw new TerminalError(`step ${alias} calls a task, so it cannot have "${extra}"`);
  const task = tasks.get(key);
  if (task === undefined) throw new TerminalError(`${key} does not exist`);

  const given = caller.vars ?? [];
  const unset = (task.spec.vars ?? []).filter(
    ({ name }) => !promotionVars.some((each) => each.name === name),
  );
  const missing = unset.find(({ name, value }) => !value && !given.some((each) => each.name === name));
  if (missing) throw new TerminalError(`${key} needs a value for its variable ${missing.name}`);

  return task.spec.steps.map((step, index) => {
    if (step.task) throw new TerminalError(`${key} calls another task, and tasks do not nest`);
    const vars = [...unset.filter(({ value }) => value), ...given, ...(step.vars ?? [])];
    return named(
      { ...step, ...(vars.length > 0 && { vars }) },
      aliasIn(alias, step.as || `step-${index + 1}`),
    );
  });
}

function named(step: PromotionStep, as: string): NamedStep {
  if (!step.uses) throw new TerminalError(`step ${as} has neither "uses" nor "task"`);
  return { ...step, uses: step.uses, as };
}
