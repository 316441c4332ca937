import type { Promotion, PromotionStep, PromotionTask, Stage, Variable } from "@slipway/resources";
import { TerminalError } from "../../model/terminal-error.ts";
import { LEDGER } from "./ledger.ts";

export type TaskReference = NonNullable<PromotionStep["task"]>;

/** A step of an admitted Promotion. */
export type NamedStep = PromotionStep & { readonly as: string; readonly uses: string };

export interface Snapshot {
  readonly vars: readonly Variable[];
  readonly steps: readonly NamedStep[];
}

const SEPARATOR = "::";
/** Each has a line in the status. A template and a task have at most 200, but tasks multiply them. */
const MAX_STEPS = 1000;
/** More would not fit in the Promotion. */
const MAX_MIB = 1.5;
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
  const count = (template?.steps ?? []).reduce(
    (sum, { task }) => sum + ((task && tasks.get(taskKey(task))?.spec.steps.length) ?? 1),
    0,
  );
  checkCount(count);
  checkSize(template?.steps ?? [], tasks);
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
  checkCount(steps.length);
  return { vars, steps: steps.map((step, index) => named(step, step.as || `step-${index + 1}`)) };
}

function checkCount(steps: number): void {
  if (steps > MAX_STEPS)
    throw new TerminalError(
      `with its tasks, the Promotion has ${steps} steps, and the limit is ${MAX_STEPS}`,
    );
}

/** Each step of a task gets a copy of its variables, so this is asked before they are made. */
function checkSize(
  steps: readonly PromotionStep[],
  tasks: ReadonlyMap<string, PromotionTask | undefined>,
): void {
  let length = 0;
  for (const caller of steps) {
    const spec = caller.task && tasks.get(taskKey(caller.task))?.spec;
    if (spec === undefined) continue;
    const vars = [spec.vars?.filter(({ value }) => value), caller.vars];
    length += JSON.stringify(spec.steps).length + JSON.stringify(vars).length * spec.steps.length;
    if (length > MAX_MIB * 2 ** 20)
      throw new TerminalError(`with its tasks, the Promotion is larger than ${MAX_MIB} MiB`);
  }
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
  const [inPromotion, inCall] = [namesOf(promotionVars), namesOf(given)];
  const unset = (task.spec.vars ?? []).filter(({ name }) => !inPromotion.has(name));
  const missing = unset.find(({ name, value }) => !value && !inCall.has(name));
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

function namesOf(vars: readonly Variable[]): ReadonlySet<string> {
  return new Set(vars.map(({ name }) => name));
}

function named(step: PromotionStep, as: string): NamedStep {
  if (!step.uses) throw new TerminalError(`step ${as} has neither "uses" nor "task"`);
  if ((taskOf(as) ?? as) === LEDGER) throw new TerminalError(`the alias ${LEDGER} is reserved`);
  return { ...step, uses: step.uses, as };
}
