import {
  APP_LABEL,
  errorAt,
  type Finding,
  isOfKind,
  type KubeObject,
  RELEASE_LABEL,
  TrafficTarget,
} from "@slipway/resources";

export function* validate(object: KubeObject): Generator<Finding> {
  if (isOfKind<TrafficTarget>(object, TrafficTarget))
    for (const label of [APP_LABEL, RELEASE_LABEL])
      if (object.metadata.labels?.[label] === undefined)
        yield errorAt("metadata.labels", `needs the label ${label}`);
}
