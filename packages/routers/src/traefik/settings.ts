import type { TrafficRouting } from "@slipway/resources";
import { z } from "zod";
import { RouterConfigError } from "../router.ts";

export const schema = z
  .object({
    weightedTraefikServiceName: z
      .string()
      .describe(
        "The name of the TraefikService. Its `weighted.services` must list both `stableService` and `canaryService`.",
      ),
  })
  .describe("Splits requests with Traefik, through the weights of a TraefikService.");

export function nameIn(routing: TrafficRouting | undefined): string | undefined {
  return (routing?.traefik as z.infer<typeof schema> | undefined)?.weightedTraefikServiceName;
}

export function settingError(routing: TrafficRouting, detail: string): RouterConfigError {
  return new RouterConfigError("traefik.weightedTraefikServiceName", nameIn(routing), detail);
}
