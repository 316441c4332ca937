import type { Write } from "@slipway/cluster/writes";
import { type Kind, type Rollout, servicesNamedBy } from "@slipway/resources";
import type { CleanupRule } from "../router.ts";
import { leadsTo, RECORDS, type Side, weighing } from "./entries.ts";
import type { TraefikService, WeightedService } from "./kinds.ts";
import { nameIn } from "./settings.ts";

/** Traefik's router has no `maxTrafficWeight`. */
const ALL = 100;

export function cleanupOf(kind: Kind<TraefikService>): CleanupRule<TraefikService> {
  function toStable(
    object: TraefikService,
    rollout: string,
    listsCanary: (service: string) => boolean,
  ): Write | undefined {
    const record = RECORDS.in(object).get(rollout);
    return (
      record &&
      weighing(kind, object, rollout, {
        stable: { name: record.stable, weight: ALL },
        canary: { name: record.canary, weight: listsCanary(record.canary) ? 0 : undefined },
      })
    );
  }

  return {
    kind,
    managersOf: (object) => [...RECORDS.in(object).keys()],
    isUsedBy: ({ spec }, { metadata }) => nameIn(spec.strategy?.canary?.trafficRouting) === metadata.name,

    // The canary Service may have been deleted with the Rollout, so its entry is not put back on a guess.
    release: (object, { name, rollout }) =>
      toStable(object, name, (canary) =>
        rollout !== undefined && servicesNamedBy(rollout).includes(canary)
          ? isAtRest(rollout)
          : entryFor(object, canary) !== undefined,
      ),

    // Argo Rollouts needs both entries.
    handOver(object, rollout) {
      const { stable = "", canary = "", leftOut = [] } = RECORDS.in(object).get(rollout) ?? {};
      if (leftOut.length === 0) return undefined;
      const side = (name: string): Side => ({ name, weight: entryFor(object, name)?.weight ?? 0 });
      return weighing(kind, object, rollout, { stable: side(stable), canary: side(canary) });
    },
  };
}

function isAtRest({ status }: Rollout): boolean {
  return status?.stableRS === status?.currentPodHash;
}

function entryFor(object: TraefikService, service: string): WeightedService | undefined {
  return object.spec.weighted?.services?.find((entry) => leadsTo(entry, service, object));
}
