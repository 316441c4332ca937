import type { Kind, LabelSelector, TrafficRouting } from "@slipway/resources";
import { z } from "zod";
import { RouterConfigError } from "../router.ts";
import { type GatewayRoute, GRPCRoute, HTTPRoute, TCPRoute, TLSRoute } from "./kinds.ts";

export const GATEWAY_API_PLUGIN = "argoproj-labs/gatewayAPI";

const IN_PROGRESS_LABEL = "rollouts.argoproj.io/gatewayapi-canary";

const text = z.string().nullish();
const routeList = z
  .array(z.strictObject({ name: z.string().min(1), useHeaderRoutes: z.boolean().nullish() }))
  .nullish();
const labelSelector = z
  .strictObject({
    matchLabels: z.record(z.string(), z.string()).optional(),
    matchExpressions: z
      .array(
        z.strictObject({
          key: z.string(),
          operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
          values: z.array(z.string()).optional(),
        }),
      )
      .optional(),
  })
  .nullish();

const schema = z.strictObject({
  namespace: text,
  httpRoute: text,
  httpRoutes: routeList,
  httpRouteSelector: labelSelector,
  grpcRoute: text,
  grpcRoutes: routeList,
  grpcRouteSelector: labelSelector,
  tcpRoute: text,
  tcpRoutes: routeList,
  tcpRouteSelector: labelSelector,
  tlsRoute: text,
  tlsRoutes: routeList,
  tlsRouteSelector: labelSelector,
  inProgressLabelKey: text,
  inProgressLabelValue: text,
  disableInProgressLabel: z.boolean().nullish(),
  // Older versions of the plugin kept their state in this ConfigMap. It is accepted and ignored.
  configMap: text,
});

const PROTOCOLS = [
  ["http", HTTPRoute],
  ["grpc", GRPCRoute],
  ["tcp", TCPRoute],
  ["tls", TLSRoute],
] as const;

/** One setting that picks routes, by name or by labels. */
export type RouteSelection = {
  readonly kind: Kind<GatewayRoute>;
  readonly field: string;
  readonly takesManagedRoutes: boolean;
} & ({ readonly name: string } | { readonly selector: LabelSelector });

export interface Label {
  readonly key: string;
  readonly value: string;
}

export interface Settings {
  readonly namespace: string;
  readonly selections: readonly RouteSelection[];
  readonly label: Label | undefined;
}

/** `field` is the path under the plugin's key; empty for the plugin as a whole. */
export function settingError(field: string, value: unknown, detail: string): RouterConfigError {
  return new RouterConfigError(`plugins[${GATEWAY_API_PLUGIN}]${field && "."}${field}`, value, detail);
}

export function settingsOf(routing: TrafficRouting, rolloutNamespace: string): Settings {
  const parsed = schema.safeParse(routing.plugins?.[GATEWAY_API_PLUGIN] ?? {}, { reportInput: true });
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw settingError(issue?.path.join(".") ?? "", issue?.input, issue?.message ?? "is not valid");
  }
  const settings = parsed.data;
  const selections = selectionsIn(settings);
  if (selections.length === 0) throw settingError("", settings, "names no route");

  const namespace = settings.namespace || rolloutNamespace;
  const label = settings.disableInProgressLabel
    ? undefined
    : {
        key: settings.inProgressLabelKey || IN_PROGRESS_LABEL,
        value: settings.inProgressLabelValue || "in-progress",
      };
  // Policies select routes by label, so a Rollout must not choose the labels of another namespace's route.
  if (namespace !== rolloutNamespace && label && label.key !== IN_PROGRESS_LABEL)
    throw settingError("inProgressLabelKey", label.key, "cannot be chosen for routes in another namespace");
  return { namespace, selections, label };
}

function selectionsIn(settings: z.infer<typeof schema>): RouteSelection[] {
  return PROTOCOLS.flatMap(([protocol, kind]) => {
    const field = `${protocol}Route` as const;
    const [single, list, selector] = [settings[field], settings[`${field}s`], settings[`${field}Selector`]];
    const hasHeaders = kind === HTTPRoute || kind === GRPCRoute;
    return [
      ...(single ? [{ kind, field, name: single, takesManagedRoutes: hasHeaders }] : []),
      ...(list ?? []).map(({ name, useHeaderRoutes }, index) => ({
        kind,
        field: `${field}s[${index}].name`,
        name,
        takesManagedRoutes: hasHeaders && useHeaderRoutes === true,
      })),
      ...(selector ? [{ kind, field: `${field}Selector`, selector, takesManagedRoutes: false }] : []),
    ];
  });
}
