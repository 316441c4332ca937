import { refOf, TrafficTarget } from "@slipway/resources";
import type { ObservePass, Pass, Scope } from "@slipway/runtime";
import { appAt, appOf, type AppRef, specsOf, targetsOf } from "./app.ts";
import type { ClusterResults } from "./status.ts";

export interface ObservedApp {
  readonly app: AppRef;
  /** All of the app's TrafficTargets count towards the weights. */
  readonly targets: readonly TrafficTarget[];
  /** Those that Slipway handles. */
  readonly ours: readonly TrafficTarget[];
  readonly unchangedSince: number;
  /** Set once the clusters have been reconciled. Each is observed in a subpass of its own. */
  readonly clusters?: ClusterResults;
}

export type Observed = ObservedApp | { readonly target: TrafficTarget };

/**
 * When this replica first saw each app's current specs. It is keyed by the pass's signal, so it is dropped when the
 * replica loses the key. Losing it only makes a drain, or a deferred status write, wait longer.
 */
export type LastEdits = WeakMap<AbortSignal, Map<string, { readonly specs: string; readonly at: number }>>;

export async function observe(
  pass: ObservePass<unknown>,
  scope: Scope,
  lastEdits: LastEdits,
): Promise<Observed | undefined> {
  const app = appAt(pass.key);
  if (app === undefined) {
    const target = await pass.reader.get(TrafficTarget, refOf(pass.key));
    return target && (appOf(target) || scope.handles(target)) ? { target } : undefined;
  }
  const targets = await targetsOf(app, pass.reader);
  const unchangedSince = lastEditOf(targets, pass, lastEdits);
  const ours = targets.filter((target) => scope.handles(target));
  return ours.length === 0 ? undefined : { app, targets, ours, unchangedSince };
}

function lastEditOf(targets: readonly TrafficTarget[], { key, signal }: Pass, lastEdits: LastEdits): number {
  const edits: ReturnType<LastEdits["get"]> = lastEdits.get(signal) ?? new Map();
  const [specs, last] = [specsOf(targets), edits.get(key)];
  const edit = last?.specs === specs ? last : { specs, at: Date.now() };
  if (targets.length === 0) edits.delete(key);
  else lastEdits.set(signal, edits.set(key, edit));
  return edit.at;
}
