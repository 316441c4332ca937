import type { Write } from "@slipway/cluster/writes";
import type { Event } from "@slipway/kube";
import type { AnalysisRun, Experiment, Kind, KubeObject, ReplicaSet, Service } from "@slipway/resources";
import type { Templates } from "../templates/index.ts";

/** A creation that failed earlier in this pass: the name is taken, or the API server objects to the object. */
export type Obstacle = { readonly kind: Kind; readonly name: string } & (
  { readonly occupant: KubeObject } | { readonly objection: string }
);

export interface Observed {
  readonly experiment: Experiment;
  /** These three are what the Experiment controls, oldest first. */
  readonly sets: readonly ReplicaSet[];
  readonly services: readonly Service[];
  readonly runs: readonly AnalysisRun[];
  readonly analysisTemplates: Templates;
  /** The pod hashes to which the Experiment's Rollout, if it has one, still sends a share of its traffic. */
  readonly routedHashes: readonly string[];
  readonly obstacles: readonly Obstacle[];
  /** While false, an Experiment may fail or be terminated, but it neither starts its clock nor passes. */
  readonly fresh: boolean;
}

export interface Effect {
  readonly write: Write;
  /** The Events to record once the write is made. */
  readonly notices?: readonly Event[];
  /** It cannot be taken back, so it must be planned from objects that were read live. */
  readonly irrevocable?: boolean;
}

export interface Plan {
  /** In order. Stopping after any of them is safe. */
  readonly effects: readonly Effect[];
  readonly wakeAt?: number | undefined;
}

/** A plan for a part of an Experiment, and the status that the part has once it is carried out. */
export interface Assessment<Status> extends Plan {
  readonly status: Status;
}

export function combine(plans: readonly Plan[]): Plan {
  const times = plans.flatMap(({ wakeAt }) => wakeAt ?? []);
  return {
    effects: plans.flatMap(({ effects }) => effects),
    wakeAt: times.length > 0 ? Math.min(...times) : undefined,
  };
}

export function obstacleTo(kind: Kind, name: string, { obstacles }: Observed): Obstacle | undefined {
  return obstacles.find((obstacle) => obstacle.kind === kind && obstacle.name === name);
}
