// The JSON that the AWS Load Balancer Controller reads from annotations.
import type { IngressPath } from "@slipway/resources";
import { z } from "zod";
import type { Destination } from "../router.ts";
import { parsedJson } from "../shared/managed-items.ts";
import type { AlbRouting } from "./settings.ts";

export const USE_ANNOTATION = "use-annotation";

const group = z.object({ ServiceName: z.string(), ServicePort: z.string(), Weight: z.number().optional() });
const forwarding = z.object({ ForwardConfig: z.object({ TargetGroups: z.array(group) }) });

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
  const stable = groupsIn(action)?.at(-1);
  return stable ? forward([{ serviceName: stable.ServiceName, weight: 100 }], stable.ServicePort) : action;
}

/** The weight of each Service in an action. Undefined for an action that is not a split of 100. */
export function weightsIn(action: string | undefined): ReadonlyMap<string, number> | undefined {
  const groups = groupsIn(action) ?? [];
  const total = groups.reduce((sum, { Weight = 0 }) => sum + Weight, 0);
  return total === 100
    ? new Map(groups.map(({ ServiceName, Weight = 0 }) => [ServiceName, Weight]))
    : undefined;
}

function groupsIn(action: string | undefined): z.infer<typeof group>[] | undefined {
  return forwarding.safeParse(parsedJson(action)).data?.ForwardConfig.TargetGroups;
}
