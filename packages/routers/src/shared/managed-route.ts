import type { ManagedRoute } from "@slipway/resources";
import { RouterConfigError } from "../router.ts";

export function managedRouteName(managed: ManagedRoute): string {
  return "setHeaderRoute" in managed ? managed.setHeaderRoute.name : managed.setMirrorRoute.name;
}

export function managedRouteError(managed: ManagedRoute, detail: string): RouterConfigError {
  return new RouterConfigError("managedRoutes", managedRouteName(managed), detail);
}

/** A step that matches no request would pass having tested nothing. `carried` names those that match some. */
export function requireCarried(wanted: readonly ManagedRoute[], carried: readonly string[]): void {
  const idle = wanted.find((managed) => !carried.includes(managedRouteName(managed)));
  if (idle) throw managedRouteError(idle, "matches none of the requests that the routes send to the Rollout");
}
