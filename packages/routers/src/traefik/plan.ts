import type { Kind } from "@slipway/resources";
import type { RouterPlan, Split } from "../router.ts";
import { leadsTo, type Sides, weighing, wholeList } from "./entries.ts";
import type { TraefikService } from "./kinds.ts";
import { settingError } from "./settings.ts";

export interface Backend {
  /** The revision that the Service selects. */
  readonly hash: string | undefined;
  readonly hasEndpoints: boolean;
}

export interface Backends {
  readonly stable: Backend;
  readonly canary: Backend;
}

export function planTraefik(
  split: Split,
  kind: Kind<TraefikService>,
  object: TraefikService,
  backends: Backends,
): RouterPlan {
  const names = [split.stable.serviceName, split.canary.serviceName];
  const entries = wholeList(object, split.owner.name, names);
  const missing = names.find((name) => !entries.some((entry) => leadsTo(entry, name, object)));
  if (missing !== undefined)
    throw settingError(split.routing, `spec.weighted.services has no entry for Service "${missing}"`);

  const sides = sidesOf(split, backends);
  const write = weighing(kind, object, split.owner.name, sides);
  const changes = write === undefined ? [] : [{ write }];
  if (split.canary.weight === 0 || sides.canary.weight !== undefined) return { changes };
  const message = `leaves out Service ${sides.canary.name}, which has no ready endpoint`;
  return { changes, verified: false, pending: { object, message } };
}

/** A side that is left out gives its weight to the other. */
function sidesOf({ stable, canary, dynamicStableScale }: Split, backends: Backends): Sides {
  // An idle side goes before its Service can lose its endpoints, because Traefik would see that first.
  const hasOwnPods =
    canary.podTemplateHash !== stable.podTemplateHash || backends.canary.hash !== backends.stable.hash;
  const isCanaryOut =
    (canary.weight === 0 && hasOwnPods) || (!backends.canary.hasEndpoints && backends.stable.hasEndpoints);
  const isStableOut =
    canary.weight > 0 &&
    !isCanaryOut &&
    ((stable.weight === 0 && dynamicStableScale === true) ||
      (!backends.stable.hasEndpoints && backends.canary.hasEndpoints));

  const all = stable.weight + canary.weight;
  return {
    stable: { name: stable.serviceName, weight: isStableOut ? undefined : isCanaryOut ? all : stable.weight },
    canary: { name: canary.serviceName, weight: isCanaryOut ? undefined : isStableOut ? all : canary.weight },
  };
}
