import { patch, write } from "@slipway/cluster/writes";
import {
  DestinationRule,
  Ingress,
  keyOf,
  type Kind,
  type KubeObject,
  refOf,
  Rollout,
  Service,
  servicesNamedBy,
} from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { Manager } from "@slipway/service";
import type { Claim } from "./claim.ts";
import { albClaim } from "./routers/alb/ownership.ts";
import { subsetClaim } from "./routers/istio/subsets.ts";
import { canaryIngressClaim } from "./routers/nginx.ts";
import { managerOf, UNPIN } from "./selectors.ts";

const selectorClaim: Claim<Service> = {
  namedBy: servicesNamedBy,
  holders: (service) => [managerOf(service) ?? []].flat(),
  release: (service) => patch(Service, service, UNPIN),
};

/** They give an object back to its author when its Rollout is deleted, or stops naming it. */
export function cleanupControllers(manager: Manager): Controller[] {
  return [
    releasing(Service, [selectorClaim], manager),
    releasing(DestinationRule, [subsetClaim], manager),
    releasing(Ingress, [albClaim, canaryIngressClaim], manager),
  ];
}

function releasing<T extends KubeObject>(
  kind: Kind<T>,
  claims: readonly Claim<T>[],
  { cluster, scope }: Manager,
): Controller {
  async function hasLapsed(claim: Claim<T>, { metadata }: T, holder: string): Promise<boolean> {
    const ref = { namespace: metadata.namespace, name: holder };
    const letsGo = (rollout: Rollout | undefined): boolean =>
      rollout === undefined || (scope.handles(rollout) && !claim.namedBy(rollout).includes(metadata.name));
    return letsGo(await cluster.get(Rollout, ref)) && letsGo(await cluster.refresh(Rollout, ref));
  }

  return {
    kind,
    dependsOn: [kind, Rollout],
    worksWithoutBus: false,
    concurrency: 4,

    watch(wake) {
      cluster.onChange(Rollout, ({ before, after }) => {
        if (before === undefined) return;
        for (const claim of claims) {
          const kept = after ? claim.namedBy(after) : [];
          for (const name of claim.namedBy(before))
            if (!kept.includes(name)) wake(keyOf({ namespace: before.metadata.namespace, name }));
        }
      });
    },

    async reconcile(key, { signal, log }) {
      if (!cluster.isFresh([kind, Rollout])) return {};
      const object = await cluster.get(kind, refOf(key));
      if (object === undefined) return {};

      for (const claim of claims) {
        for (const holder of claim.holders(object)) {
          if (!(await hasLapsed(claim, object, holder))) continue;
          // The write wakes this key again, for any other holder.
          await write(claim.release(object, holder), cluster, signal);
          log.info({ rollout: holder }, `released the ${kind.kind}`);
          return { wrote: true };
        }
      }
      return {};
    },
  };
}
