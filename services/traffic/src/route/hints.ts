import type { Index } from "@slipway/cluster";
import {
  EndpointSlice,
  isPodReady,
  keyOf,
  type Kind,
  type KubeObject,
  namespaceOf,
  Pod,
  POD_HASH_LABEL,
  Rollout,
  Service,
  servicesNamedBy,
  TRAFFIC_LABEL,
} from "@slipway/resources";
import { ROUTER_KINDS, routersFor } from "@slipway/routers";
import { serviceKeyOf } from "@slipway/routers/pods";
import type { Manager } from "@slipway/service";

const ANY = "*";

/** Indexes a Rollout by the objects of its route. Pods are indexed by their template hash. */
const byTarget: Index<Rollout> = (rollout) => {
  const [namespace, routing] = [namespaceOf(rollout), rollout.spec.strategy?.canary?.trafficRouting];
  const { stable, canary } = rollout.status?.canary?.weights ?? {};
  const targets = [
    ...servicesNamedBy(rollout).map((name) => ({ kind: Service, namespace, name })),
    ...[stable, canary].flatMap((side) =>
      side?.podTemplateHash ? [{ kind: Pod, namespace, name: side.podTemplateHash }] : [],
    ),
    ...routersFor(routing).flatMap((router) =>
      router.targets(routing ?? {}, { namespace, name: rollout.metadata.name }),
    ),
  ];
  return targets.map(({ kind, ...ref }) => `${kind.kind}/${keyOf({ name: ANY, ...ref })}`);
};

/** Wakes a Rollout whose route drifted or whose endpoints changed, once this service's own cache shows it. */
export function publishHints({ cluster, bus }: Manager): void {
  function hint({ kind }: Kind, ...keys: readonly string[]): void {
    const where = { index: byTarget, values: keys.map((key) => `${kind}/${key}`) };
    for (const { metadata } of cluster.peek(Rollout, { where })) bus.hint("route", keyOf(metadata));
  }

  for (const kind of [Service, ...ROUTER_KINDS.map((each) => each.kind)]) {
    cluster.onChange<KubeObject>(kind, ({ object: { metadata } }) =>
      hint(kind, keyOf(metadata), keyOf({ ...metadata, name: ANY })),
    );
  }
  cluster.onChange(EndpointSlice, ({ object }) => hint(Service, serviceKeyOf(object)));
  cluster.onChange(Pod, ({ before, after, object: { metadata } }) => {
    const { [TRAFFIC_LABEL]: traffic, [POD_HASH_LABEL]: name } = metadata.labels ?? {};
    // An Istio subset gets its first hash only when this service's cache shows the pods as ready.
    const becameReady = after !== undefined && isPodReady(after) && !(before && isPodReady(before));
    if ((traffic !== undefined || becameReady) && name !== undefined) hint(Pod, keyOf({ ...metadata, name }));
  });
}
