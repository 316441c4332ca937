import type { Rollout } from "@slipway/resources";
import * as blueGreen from "./blue-green/strategy.ts";
import { isLatestActive } from "./blue-green/readiness.ts";
import * as canaryRoute from "./canary/route.ts";
import { canaryResizes } from "./canary/scaling.ts";
import { advanceCanary } from "./canary/steps.ts";
import { recordLoadBalancers } from "./load-balancers.ts";
import type { Observed, RouteReport, WantedRoute } from "./observed.ts";
import type { Resize } from "./sets/sizing.ts";
import { blueGreenOf } from "./spec.ts";
import type { Update } from "./update.ts";

/** What differs between canary and blue-green. A report is absent when no route is wanted, or none was confirmed. */
interface Strategy {
  wantedRoute(update: Update): WantedRoute | undefined;
  /** Whether the route gives the latest revision more requests than it has. */
  exposesMore(update: Update, wanted: WantedRoute): boolean;
  recordRoute(update: Update, wanted: WantedRoute | undefined, report: RouteReport | undefined): Update;
  areTargetsVerified(report: RouteReport | undefined): boolean;
  resizes(update: Update, report: RouteReport | undefined): Resize[];
  /** Pauses, completes a step, or promotes. */
  advance(update: Update, report: RouteReport | undefined): Update;
}

export function strategyFor(rollout: Rollout, { services, experiments }: Observed): Strategy {
  const settings = blueGreenOf(rollout);
  if (settings === undefined) {
    return {
      wantedRoute: (update) => canaryRoute.wantedRoute(update, services, experiments),
      exposesMore: (update, { weights }) =>
        (weights?.canary.weight ?? 0) > canaryRoute.carriedByCanary(update).weight,
      recordRoute: (update, wanted, report) =>
        recordLoadBalancers(canaryRoute.recordRoute(update, wanted, report), report),
      areTargetsVerified: () => false,
      resizes: (update, report) => canaryResizes(update, report, services),
      advance: (update) => advanceCanary(update, experiments),
    };
  }
  return {
    wantedRoute: (update) => blueGreen.wantedRoute(update, settings),
    exposesMore: (update, wanted) =>
      !isLatestActive(update) &&
      wanted.services.some(
        ({ name, hash }) => name === settings.activeService && hash === update.latest.hash,
      ),
    recordRoute: (update, _wanted, report) =>
      recordLoadBalancers(blueGreen.recordRoute(update, settings, report), report),
    areTargetsVerified: (report) => blueGreen.areTargetsVerified(settings, report),
    // No set is emptied while a load balancer may still send it the active Service's requests.
    resizes: (update, report) =>
      blueGreen
        .blueGreenResizes(update, settings, report)
        .filter(({ size }) => size > 0 || report?.verified !== false),
    advance: (update, report) => blueGreen.advanceBlueGreen(update, settings, report),
  };
}
