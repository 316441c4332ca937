// The JSON that the AWS Load Balancer Controller reads from annotations.
import type { HeaderRoute, IngressPath } from "@slipway/resources";
import { z } from "zod";
import type { Destination } from "../router.ts";
import { parsedJson } from "../shared/managed-items.ts";
import type { AlbRouting } from "./settings.ts";

export const USE_ANNOTATION = "use-annotation";

const forwarding = z.object({
  ForwardConfig: z.object({
    TargetGroups: z.array(z.object({ ServiceName: z.string(), ServicePort: z.string() })),
  }),
});

/** The name of the action that a path leads to, if it does not lead straight to a Service. */
export function actionOf({ backend: { service } }: IngressPath): string | undefined {
  return service?.port?.name === USE_ANNOTATION ? service.name : undefined;
}

export function forward(
  destinations: readonly Pick<Destination, "serviceName" | "weight">[],
  port: number | string,
  stickiness?: AlbRouting["stickinessConfig"],
): string {
  return JSON.stringify({
    Type: "forward",
    ForwardConfig: {
      TargetGroups: destinations.map(({ serviceName, weight }) => ({
        ServiceName: serviceName,
        ServicePort: String(port),
        Weight: weight,
      })),
      ...(stickiness?.enabled && {
        TargetGroupStickinessConfig: { Enabled: true, DurationSeconds: stickiness.durationSeconds },
      }),
    },
  });
}

/**
 * Rewrites an action to send everything to the stable Service, which is listed last. An action that cannot be parsed
 * is returned unchanged.
 */
export function toStableOnly(action: string | undefined): string | undefined {
  const stable = forwarding.safeParse(parsedJson(action)).data?.ForwardConfig.TargetGroups.at(-1);
  return stable ? forward([{ serviceName: stable.ServiceName, weight: 100 }], stable.ServicePort) : action;
}

export function headerConditions({ match = [] }: HeaderRoute): string {
  return JSON.stringify(
    match.map(({ headerName, headerValue }) => ({
      field: "http-header",
      httpHeaderConfig: { httpHeaderName: headerName, values: [headerValue.exact] },
    })),
  );
}
