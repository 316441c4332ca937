// A Rollout's side of AWS's load balancers: `status.alb`, and the args that read it.
import type { AlbStatus, Rollout, RolloutArgument, RolloutStatus } from "@slipway/resources";
import type { RouteReport } from "./observed.ts";
import { canaryOf } from "./spec.ts";
import { type Update, withStatus, withWakeAt } from "./update.ts";

export function usesAlb(rollout: Rollout): boolean {
  return canaryOf(rollout)?.trafficRouting?.alb !== undefined;
}

export function isAlbPath(fieldPath: string): boolean {
  return /^status\.albs?\b/.test(fieldPath);
}

/** A change of the route may bring other target groups. */
export function needsDescription(rollout: Rollout): boolean {
  const { status = {} } = rollout;
  return usesAlb(rollout) && (!isDescribed(status) || status.canary?.weights?.verified === false);
}

/** Keeps what is known of a load balancer that AWS was not asked about this time. */
export function recordLoadBalancers(update: Update, report: RouteReport | undefined): Update {
  const { rollout, status } = update;
  const woken = withWakeAt(update, report?.recheckAfterMs ? update.now + report.recheckAfterMs : undefined);
  if (!usesAlb(rollout)) return withoutLoadBalancers(woken);
  // The shadow's reports say nothing of load balancers.
  if (report?.albs === undefined) return woken;
  if (report.albs.length === 0) return { ...withoutLoadBalancers(woken), lacksAws: true };
  const albs = report.albs.map((alb): AlbStatus => {
    const known = status.albs?.find(({ ingress }) => ingress === alb.ingress);
    const {
      loadBalancer = known?.loadBalancer,
      canaryTargetGroup = known?.canaryTargetGroup,
      stableTargetGroup = known?.stableTargetGroup,
    } = alb;
    return {
      ingress: alb.ingress,
      ...(loadBalancer && { loadBalancer }),
      ...(canaryTargetGroup && { canaryTargetGroup }),
      ...(stableTargetGroup && { stableTargetGroup }),
    };
  });
  return withStatus(woken, { albs, alb: albs.at(-1) });
}

/** Whether these args read `status.alb`, which is yet to be filled. A run or an Experiment starts once it is. */
export function awaitsLoadBalancer(
  args: readonly RolloutArgument[] | undefined,
  { rollout, status, lacksAws }: Update,
): boolean {
  const isRead = args?.some(({ valueFrom }) => isAlbPath(valueFrom?.fieldRef?.fieldPath ?? "")) ?? false;
  return isRead && usesAlb(rollout) && !lacksAws && !isDescribed(status);
}

function withoutLoadBalancers(update: Update): Update {
  return (update.status.alb ?? update.status.albs)
    ? withStatus(update, { alb: undefined, albs: undefined })
    : update;
}

function isDescribed({ albs = [] }: RolloutStatus): boolean {
  return albs.length > 0 && albs.every((alb) => alb.canaryTargetGroup?.arn && alb.stableTargetGroup?.arn);
}
