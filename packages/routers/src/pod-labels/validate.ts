import { type CanaryStrategy, type Rollout, TRAFFIC_LABEL } from "@slipway/resources";
import { routersIn } from "../named-routers.ts";
import { CANARY_FIELD, ROUTING_FIELD, type ValidationError } from "../router.ts";
import { POD_LABELS_PLUGIN, settingsIn } from "./settings.ts";

export function* validate({ spec }: Rollout, canary: CanaryStrategy): Generator<ValidationError> {
  const { selector = {}, template } = spec;
  const detail = `cannot be used with ${POD_LABELS_PLUGIN}`;

  const { manageSelector = false } = settingsIn(canary.trafficRouting) ?? {};
  if (typeof manageSelector !== "boolean")
    yield {
      field: `${ROUTING_FIELD}.plugins[${POD_LABELS_PLUGIN}].manageSelector`,
      value: manageSelector,
      detail: "must be true or false",
    };

  const other = routersIn(canary.trafficRouting).find(({ name }) => name !== POD_LABELS_PLUGIN);
  if (other)
    yield {
      field: `${ROUTING_FIELD}.${other.field}`,
      value: other.name,
      detail: `a second router ${detail}`,
    };
  if (canary.dynamicStableScale)
    yield {
      field: `${CANARY_FIELD}.dynamicStableScale`,
      value: true,
      detail: `${detail}, which keeps stable pods as warm spares`,
    };

  const keysAt = {
    "spec.selector": [
      ...Object.keys(selector.matchLabels ?? {}),
      ...(selector.matchExpressions ?? []).map(({ key }) => key),
    ],
    "spec.template.metadata.labels": Object.keys(template?.metadata?.labels ?? {}),
    [`${CANARY_FIELD}.canaryMetadata.labels`]: Object.keys(canary.canaryMetadata?.labels ?? {}),
    [`${CANARY_FIELD}.stableMetadata.labels`]: Object.keys(canary.stableMetadata?.labels ?? {}),
  };
  for (const [field, keys] of Object.entries(keysAt)) {
    if (keys.includes(TRAFFIC_LABEL))
      yield { field, value: TRAFFIC_LABEL, detail: `${detail}, which sets this label itself` };
  }
}
