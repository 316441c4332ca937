import type { Write } from "@slipway/cluster/writes";
import type { AnalysisRun, Experiment, Kind, KubeObject, ReplicaSet, Service } from "@slipway/resources";
import { type Effect as DriverEffect, MAX_ROUNDS, type Plan as DriverPlan } from "@slipway/runtime";
import type { Templates } from "../templates/index.ts";

/** Leaves one round to confirm the plan, and one to apply it. */
const MAX_REJECTIONS = MAX_ROUNDS - 2;

/** A create that failed earlier in this pass: another object has the name, or the API server gave this message. */
export type Rejection = { readonly kind: Kind; readonly name: string } & (
  { readonly occupant: KubeObject } | { readonly message: string }
);

export interface Observed {
  readonly experiment: Experiment;
  /** The ReplicaSets, Services and runs that the Experiment controls, oldest first. */
  readonly sets: readonly ReplicaSet[];
  readonly services: readonly Service[];
  readonly runs: readonly AnalysisRun[];
  /** One of the runs may have a result that is not stored yet, so the Experiment cannot pass. */
  readonly awaitsStore?: boolean;
  readonly analysisTemplates: Templates;
  /** The pod hashes to which the Experiment's Rollout, if it has one, still sends a share of its traffic. */
  readonly routedHashes: readonly string[];
  readonly rejections: readonly Rejection[];
  /**
   * Whether the informer caches are fresh, and no input is set aside. Until then, an Experiment can fail, but cannot
   * start its duration or pass.
   */
  readonly fresh: boolean;
}

export interface Effect extends DriverEffect {
  readonly write: Write;
  /** Makes the plan that has it irreversible. */
  readonly irreversible?: boolean;
}

/** Stopping after any of its effects is safe. */
export type Plan = DriverPlan<Effect>;

/** A plan for a part of an Experiment, and the status that the part has once it is carried out. */
export interface Assessment<Status> extends Plan {
  readonly status: Status;
}

export function combine(plans: readonly Plan[]): Plan {
  const times = plans.flatMap(({ wakeAt }) => wakeAt ?? []);
  const effects = plans.flatMap((plan) => plan.effects);
  return {
    effects,
    irreversible: effects.some(({ irreversible }) => irreversible),
    wakeAt: times.length > 0 ? Math.min(...times) : undefined,
  };
}

export function rejectionOf(kind: Kind, name: string, { rejections }: Observed): Rejection | undefined {
  return rejections.find((rejection) => rejection.kind === kind && rejection.name === name);
}

/**
 * Each rejection costs one of the driver's rounds, so a pass stops creating while it can still store its status.
 * The remaining creates follow in a later pass, which the status write or a Service's deletion triggers.
 */
export function mayCreate({ rejections }: Observed): boolean {
  return rejections.length < MAX_REJECTIONS;
}
