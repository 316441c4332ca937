// The route of an abort, cut down to what an invalid Rollout still lets the traffic service do.
import { MANAGED_BY_ANNOTATION, servicesNamedBy } from "@slipway/resources";
import { usesIstioSubsets } from "@slipway/routers";
import type { Observed, WantedRoute } from "../observed.ts";
import { canaryOf, isRouted, limitsOf } from "../spec.ts";
import type { Update } from "../update.ts";

/** Undefined when no request can be moved yet. */
export function possibleRoute(
  wanted: WantedRoute | undefined,
  { stable, replicas }: Update,
  observed: Observed,
): WantedRoute | undefined {
  if (wanted === undefined) return undefined;
  const services = wanted.services.filter(({ name }) => canPin(name, observed));
  if (wanted.weights === undefined) return { services };
  if (isRouted(observed.rollout) && observed.routeRejection === undefined) return { ...wanted, services };

  // The weights cannot be changed, but they do no harm once both Services select the stable pods.
  const goesByServices =
    wanted.weights.canary.serviceName !== undefined &&
    !usesIstioSubsets(canaryOf(observed.rollout)?.trafficRouting);
  const canCarryAll = stable.available >= replicas - limitsOf({}, replicas).unavailable;
  return goesByServices && canCarryAll
    ? { services: services.map(({ name }) => ({ name, hash: stable.hash })) }
    : undefined;
}

function canPin(name: string, { rollout, services }: Observed): boolean {
  const service = services.find(({ metadata }) => metadata.name === name);
  const manager = service?.metadata.annotations?.[MANAGED_BY_ANNOTATION];
  return (
    service !== undefined &&
    servicesNamedBy(rollout).includes(name) &&
    (manager ?? rollout.metadata.name) === rollout.metadata.name
  );
}
