import type { Rollout, Step } from "@slipway/api/analysis";
import { warningsOf } from "../warnings.ts";
import type { RolloutSnapshot } from "../read.ts";
import { marked, type RenderContext } from "../../terminal/marks.ts";

/** A label, and the lines beside it. */
export type Field = readonly [label: string, lines: readonly string[]];

const BAR_WIDTH = 20;

export function overviewOf(snapshot: RolloutSnapshot, stepLines: number, context: RenderContext): Field[] {
  const { bold, dim, yellow } = context.colours;
  const { value: rollout } = snapshot;
  const { name, namespace, strategy, phase, message, replicas } = rollout;
  const counts = Object.entries(replicas ?? {}).map(([which, count]) => `${count} ${dim(which)}`);
  return [
    ["Rollout", [`${bold(name)}  ${dim(`${strategy} in ${namespace}`)}`]],
    ["Status", [`${bold(marked(phase, phase, context))}  ${message}`.trimEnd()]],
    ["Promote", rollout.promoteEffect ? [`would ${rollout.promoteEffect}`] : []],
    ["Warning", warningsOf(snapshot).map((warning) => yellow(warning))],
    ["Replicas", [counts.join("  ")]],
    ["Weight", strategy === "Canary" ? [weightOf(rollout, context)] : []],
    ["Steps", stepsOf(rollout, stepLines, context)],
  ];
}

function weightOf({ actualWeight, setWeight, steps }: Rollout, { colours }: RenderContext): string {
  const { cyan, dim } = colours;
  // With maxTrafficWeight, weights run past 100.
  const stepWeights = steps.flatMap(({ kind, detail }) => (kind === "setWeight" ? [Number(detail)] : []));
  const whole = Math.max(100, actualWeight, setWeight, ...stepWeights);
  const filled = Math.ceil((BAR_WIDTH * Math.max(actualWeight, 0)) / whole);
  const bar = cyan("█".repeat(filled)) + dim("░".repeat(BAR_WIDTH - filled));
  return `${bar}  ${actualWeight} ${dim("actual")}  ${setWeight} ${dim("set")}`;
}

/** At most so many lines, around the current step. Their numbers show what is left out. */
function stepsOf(rollout: Rollout, most: number, context: RenderContext): string[] {
  const { steps, currentStep } = rollout;
  const first = Math.max(Math.min(currentStep - Math.floor(most / 2), steps.length - most), 0);
  return steps.map((step, index) => stepLine(step, index, rollout, context)).slice(first, first + most);
}

function stepLine(
  { kind, detail, waiver }: Step,
  index: number,
  rollout: Rollout,
  context: RenderContext,
): string {
  const { bold, dim } = context.colours;
  const { currentStep, stepCount, aborted, phase } = rollout;
  const position = `${String(index + 1).padStart(String(stepCount).length)}/${stepCount}`;
  const text = `${kind} ${detail || (kind === "pause" ? "until promoted" : "")}`.trimEnd();
  if (aborted || index > currentStep) return marked("Pending", `${position}  ${text}`, context);
  if (index === currentStep) return bold(marked(phase, `${position}  ${text}`, context));
  if (waiver) return marked("Waived", `${position}  ${text}  waived (${waiver})`, context);
  return `${marked("Successful", "", context)} ${dim(position)}  ${text}`;
}
