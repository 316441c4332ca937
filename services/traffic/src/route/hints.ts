import type { Index } from "@slipway/cluster";
import {
  EndpointSlice,
  keyOf,
  type Kind,
  type KubeObject,
  namespaceOf,
  POD_HASH_LABEL,
  Rollout,
  RoutedPod,
  Service,
  servicesNamedBy,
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
      side?.podTemplateHash ? [{ kind: RoutedPod, namespace, name: side.podTemplateHash }] : [],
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
  cluster.onChange(RoutedPod, ({ object: { metadata } }) => {
    const name = metadata.labels?.[POD_HASH_LABEL];
    if (name !== undefined) hint(RoutedPod, keyOf({ ...metadata, name }));
  });
}
