import {
  APP_LABEL,
  errorAt,
  type Finding,
  isOfKind,
  type KubeObject,
  RELEASE_LABEL,
  Rollout,
  TrafficTarget,
} from "@slipway/resources";
import { routersFor } from "@slipway/routers";

export function* validate(object: KubeObject): Generator<Finding> {
  if (isOfKind<TrafficTarget>(object, TrafficTarget))
    for (const label of [APP_LABEL, RELEASE_LABEL])
      if (object.metadata.labels?.[label] === undefined)
        yield errorAt("metadata.labels", `needs the label ${label}`);

  if (!isOfKind<Rollout>(object, Rollout)) return;
  const routing = object.spec.strategy?.canary?.trafficRouting ?? {};
  for (const router of routersFor(routing))
    yield* router.lint?.(routing, object.metadata.namespace ?? "default") ?? [];
}
