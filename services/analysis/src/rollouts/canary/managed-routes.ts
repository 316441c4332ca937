import type { ManagedRoute, Step, TrafficRouting } from "@slipway/resources";
import { isHalted, type Update } from "../update.ts";
import { strategyIn } from "./sizing-input.ts";

/**
 * The header and mirror routes that the steps have set so far, in the order of `managedRoutes`. They are worked out
 * afresh on each pass, so they come back by themselves after the canary has been without pods.
 */
export function routesSoFar(update: Update): ManagedRoute[] {
  const { steps = [], trafficRouting } = strategyIn(update);
  if (update.shortcut !== undefined) return [];
  // A route step that cannot complete yet must not act yet either.
  const passed = steps.slice(
    0,
    (update.status.currentStepIndex ?? 0) + Number(update.mayAdvance && !isHalted(update)),
  );
  return routesAfter(passed, trafficRouting);
}

export function routesAfter(
  passed: readonly Step[],
  trafficRouting: TrafficRouting | undefined,
): ManagedRoute[] {
  const lastSteps = new Map(passed.map((step) => [(step.setHeaderRoute ?? step.setMirrorRoute)?.name, step]));
  return (trafficRouting?.managedRoutes ?? []).flatMap(({ name }): ManagedRoute[] => {
    const { setHeaderRoute, setMirrorRoute } = lastSteps.get(name) ?? {};
    if (setHeaderRoute?.match?.length) return [{ setHeaderRoute: { ...setHeaderRoute, name } }];
    return setMirrorRoute?.match?.length ? [{ setMirrorRoute }] : [];
  });
}
