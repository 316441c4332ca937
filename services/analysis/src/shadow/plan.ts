// What Slipway's planner would still do in a state that the live controller has left. Only actions that change a
// release count, because two controllers may word their messages and order their annotations differently.
import {
  AnalysisRun,
  Experiment,
  type KubeObject,
  POD_HASH_LABEL,
  type PodDisruptionBudget,
  ReplicaSet,
  Rollout,
  type RolloutStatus,
  selects,
  STEP_INDEX_LABEL,
} from "@slipway/resources";
import type * as runtime from "@slipway/runtime";
import {
  type Effect,
  type Observed,
  PlanError,
  type RouteReport,
  type WantedRoute,
} from "../rollouts/observed.ts";
import { plan as planRollout } from "../rollouts/plan.ts";
import { stepsOf } from "../rollouts/spec.ts";
import { conditionOf } from "../rollouts/status/conditions.ts";
import { explanationOf, type Topic } from "./deliberate.ts";

export interface Difference {
  readonly message: string;
  readonly deliberate?: string | undefined;
}

export interface ShadowObserved extends Observed {
  /** The gates that the Rollout has gone past since its last pass. */
  readonly gates: readonly Gate[];
  /** The namespace's, while a restart is under way. */
  readonly budgets: readonly PodDisruptionBudget[];
}

export interface Comparison extends runtime.Effect {
  /** Every difference that the Rollout has now. */
  readonly open: readonly Difference[];
  /** Differences that were over as soon as they happened. */
  readonly instant: readonly Difference[];
}

type Move = readonly [topic: Topic, what: string];

/** An open difference is checked this often, so that an outage of the bus can end it when it was last seen. */
const RECHECK_MS = 2000;

export function plan(observed: ShadowObserved, now: number): runtime.Plan<Comparison> {
  const instant = observed.gates.flatMap((gate) => unpassed(gate, observed.runs) ?? []);
  const { open, wakeAt } = differencesIn(observed, now);
  return {
    effects: [{ open, instant, writes: false }],
    // The Rollout's change can reach the cache before the run's result that caused it.
    irreversible: instant.length > 0,
    wakeAt: open.length > 0 ? now + RECHECK_MS : wakeAt,
  };
}

function differencesIn(
  observed: ShadowObserved,
  now: number,
): { open: Difference[]; wakeAt?: number | undefined } {
  try {
    const first = planRollout(observed, now);
    const action = first.effects[0]?.action;
    const second =
      action?.verb === "route"
        ? planRollout({ ...observed, route: reportOn(action.wanted, observed) }, now)
        : undefined;
    const moves = [...first.effects, ...(second?.effects ?? [])]
      .filter((effect) => !isRefused(effect, observed))
      .flatMap((effect) => movesOf(effect, observed));
    // Several effects can be one move, as the evictions of a restart are.
    const open = [...new Map(moves.map(([topic, what]) => [what, topic]))].map(([what, topic]) => ({
      message: `Slipway would ${what}`,
      deliberate: explanationOf(topic, observed),
    }));
    return { open, wakeAt: (second ?? first).wakeAt };
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    return { open: [{ message: `Slipway could not go on: ${error.message}` }] };
  }
}

/** An analysis step of one revision. */
export interface Gate {
  readonly hash: string;
  readonly index: number;
}

/** The gates that this change went past. They are noted here, because no later plan would show a skipped one. */
export function gatesLeft(before: Rollout, after: Rollout): Gate[] {
  const [{ status: was = {} }, { status: is = {} }] = [before, after];
  const [hash = "", from = 0, to = 0] = [was.currentPodHash, was.currentStepIndex, is.currentStepIndex];
  const isSameAttempt =
    hash === is.currentPodHash && was.currentStepHash === is.currentStepHash && hash !== was.stableRS;
  const isWaived = was.promoteFull === true || is.promoteFull === true;
  const keepsRuns = after.spec.analysis?.successfulRunHistoryLimit !== 0;
  if (!isSameAttempt || isWaived || !keepsRuns) return [];
  return stepsOf(before).flatMap(({ analysis }, index) =>
    analysis && index >= from && index < to ? { hash, index } : [],
  );
}

/** `runs` are the Rollout's. A terminated run also ends Successful, so it does not count as a pass. */
function unpassed({ hash, index }: Gate, runs: readonly AnalysisRun[]): Difference | undefined {
  const hasPassed = runs.some(
    ({ metadata: { labels = {} }, spec, status }) =>
      labels[POD_HASH_LABEL] === hash &&
      labels[STEP_INDEX_LABEL] === String(index) &&
      status?.phase === "Successful" &&
      !spec.terminate,
  );
  return hasPassed
    ? undefined
    : { message: `the update went past the analysis at step index ${index}, which had not passed` };
}

/** Simulates the traffic service's reply. The routers' weights are taken from the status, unchecked. */
function reportOn(wanted: WantedRoute, observed: Observed): RouteReport {
  return {
    verified: observed.rollout.status?.canary?.weights?.verified,
    services: wanted.services.map(({ name }) => ({
      name,
      hash: selectedBy(name, observed),
      endpointsVerified: true,
    })),
  };
}

function switches({ services }: WantedRoute, observed: Observed): Move[] {
  return services
    .filter(({ name, hash }) => hash !== undefined && hash !== selectedBy(name, observed))
    .map(({ name, hash }) => [
      "selector",
      `point Service ${name} at ${hash}, not ${selectedBy(name, observed) || "every pod"}`,
    ]);
}

function selectedBy(name: string, { services }: Observed): string {
  return services.find(({ metadata }) => metadata.name === name)?.spec.selector?.[POD_HASH_LABEL] ?? "";
}

/** What the API server refuses the live controller, it would refuse Slipway too. */
function isRefused({ action }: Effect, { rollout, budgets }: ShadowObserved): boolean {
  if (action.verb === "create")
    return (
      action.kind === ReplicaSet &&
      conditionOf(rollout.status ?? {}, "Progressing")?.reason === "ReplicaSetCreateError"
    );
  if (action.verb !== "evict") return false;
  const [budget, another] = budgets.filter(
    ({ spec }) => spec?.selector && selects(spec.selector, action.pod.metadata.labels),
  );
  // Kubernetes evicts no pod that has two budgets.
  return budget !== undefined && (another !== undefined || !budget.status?.disruptionsAllowed);
}

function movesOf({ action }: Effect, observed: Observed): Move[] {
  if (action.verb === "route") return switches(action.wanted, observed);
  if (action.verb === "evict") return [["restart", "evict pods for a restart"]];
  if (action.verb === "create")
    return [["create", `create ${action.kind.kind} ${action.draft.metadata.name}`]];
  if (action.verb === "delete" || action.verb === "respell" || action.verb === "readPods") return [];

  const { kind, object } = action;
  const { spec = {}, status = {} } = action.patch as {
    spec?: { replicas?: number; terminate?: boolean };
    status?: RolloutStatus;
  };
  if (kind === Rollout) return statusMoves((object as Rollout).status ?? {}, status);
  if (spec.terminate && (kind === AnalysisRun || kind === Experiment))
    return [["stop", `stop ${titleOf(object)}`]];
  if (spec.replicas === undefined) return [];
  return [
    ["scale", `scale ${titleOf(object)} from ${(object as ReplicaSet).spec.replicas} to ${spec.replicas}`],
  ];
}

/** `change` is a merge patch. */
function statusMoves(stored: RolloutStatus, change: RolloutStatus): Move[] {
  const { abort, currentStepIndex: step, stableRS, pauseConditions, canary } = change;
  const invalid = conditionOf(stored, "InvalidSpec") ? undefined : conditionOf(change, "InvalidSpec");
  const weight = canary?.weights?.canary?.weight;
  const moves: (Move | false)[] = [
    invalid !== undefined && ["refuse", `refuse it: ${invalid.message}`],
    abort === true && ["abort", "abort the update"],
    typeof step === "number" &&
      step !== (stored.currentStepIndex ?? 0) && ["step", `go to step index ${step}`],
    typeof stableRS === "string" && ["step", `make ${stableRS} the stable revision`],
    Array.isArray(pauseConditions) && !stored.pauseConditions?.length && ["step", "pause"],
    typeof weight === "number" &&
      weight !== (stored.canary?.weights?.canary.weight ?? 0) && [
        "weight",
        `set the canary's weight to ${weight}`,
      ],
  ];
  return moves.filter((move) => move !== false);
}

function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}
