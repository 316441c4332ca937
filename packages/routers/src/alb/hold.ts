// Which part of a change has to wait for new targets, and what the Ingress carries meanwhile.
import type { Destination } from "../router.ts";
import { type Forwarding, type Site, storedHeaderRoutes } from "./rules.ts";
import type { Backend } from "./targets.ts";
import { storedWeights } from "./verify.ts";

/** By the name of the Service. */
export type Backends = ReadonlyMap<string, Backend>;

export interface Hold {
  /** The Services that are to get more requests, and whose targets may be new. */
  readonly gaining: readonly string[];
  /** It names every wanted Service, since the controller registers targets only for those in a rule. */
  readonly meanwhile: Forwarding;
  /** Requests are going back from another revision to the stable one. */
  readonly isRetreat: boolean;
}

/** A sticky client stays with its target group even at weight 0, so a group without pods has to leave the rule. */
export function withoutDeadEnds({ settings }: Site, wanted: Forwarding, backends: Backends): Forwarding {
  if (!settings.stickinessConfig?.enabled) return wanted;
  const destinations = wanted.destinations.filter(
    ({ serviceName, weight }) => weight > 0 || backends.get(serviceName)?.hasEndpoints,
  );
  return { ...wanted, destinations };
}

/** Undefined if the wanted forwarding can be written at once. */
export function holdFor(site: Site, wanted: Forwarding, backends: Backends): Hold | undefined {
  const { stable, canary, dynamicStableScale } = site.split;
  const stored = storedWeights(site);
  if (stored === undefined) return undefined;
  const hasEndpoints = ({ serviceName }: Destination): boolean =>
    backends.get(serviceName)?.hasEndpoints === true;

  const routes = storedHeaderRoutes(site);
  const headerRoutes = wanted.headerRoutes.filter(({ name = "" }) => routes.includes(name));
  // The two sides are one revision after a promotion, which is when the stable Service changes its pods.
  const isOnTrial = stable.podTemplateHash !== canary.podTemplateHash;
  const isStableWarm = isOnTrial && !dynamicStableScale && stored.has(stable.serviceName);
  const gaining = wanted.destinations.filter(
    (each) =>
      (each.weight > (stored.get(each.serviceName) ?? 0) && !(each === stable && isStableWarm)) ||
      (each === canary && headerRoutes.length < wanted.headerRoutes.length),
  );
  if (gaining.length === 0) return undefined;

  // Weight never waits at a Service that has no pods, or is no longer wanted. Stable takes it.
  const keptBy = (each: Destination): number =>
    each !== stable && hasEndpoints(each) ? (stored.get(each.serviceName) ?? 0) : 0;
  const rest = wanted.destinations.reduce((left, each) => left - keptBy(each), 100);
  if (rest > 0 && !hasEndpoints(stable)) return undefined;
  const destinations = wanted.destinations.map((each) => ({
    ...each,
    weight: each === stable ? rest : keptBy(each),
  }));
  return {
    gaining: gaining.map(({ serviceName }) => serviceName),
    meanwhile: { destinations, headerRoutes },
    isRetreat: isOnTrial && gaining.every((each) => each === stable),
  };
}
