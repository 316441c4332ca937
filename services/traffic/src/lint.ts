import {
  APP_LABEL,
  errorAt,
  errorFromMessage,
  type Finding,
  GATEWAY_API_PLUGIN,
  isOfKind,
  type KubeObject,
  RELEASE_LABEL,
  Rollout,
  routersIn,
  TrafficTarget,
} from "@slipway/resources";
import { Unroutable } from "./route/router.ts";
import { settingsOf } from "./route/routers/gateway-api/settings.ts";

export function* validate(object: KubeObject): Generator<Finding> {
  if (isOfKind<TrafficTarget>(object, TrafficTarget))
    for (const label of [APP_LABEL, RELEASE_LABEL])
      if (object.metadata.labels?.[label] === undefined)
        yield errorAt("metadata.labels", `needs the label ${label}`);

  // The CRD does not look into a plugin's settings.
  const routing = isOfKind<Rollout>(object, Rollout)
    ? object.spec.strategy?.canary?.trafficRouting
    : undefined;
  if (routing === undefined || !routersIn(routing).some(({ name }) => name === GATEWAY_API_PLUGIN)) return;
  try {
    settingsOf(routing, object.metadata.namespace ?? "default");
  } catch (error) {
    if (!(error instanceof Unroutable)) throw error;
    yield errorFromMessage(error.message, "spec.strategy.canary.trafficRouting");
  }
}
