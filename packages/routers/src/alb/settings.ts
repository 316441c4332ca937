import type { TrafficRouting } from "@slipway/resources";
import { type Described, int32, optionals } from "@slipway/resources/schema";
import { z } from "zod";
import type { OneOrMany } from "../shared/settings.ts";

const stickiness = z.object({
  enabled: z.boolean().describe("Turns on stickiness between the target groups."),
  durationSeconds: z.int().describe("How many seconds a client stays with its target group."),
});

export const schema = optionals({
  ingress: z
    .string()
    .describe("The Ingress whose weights Slipway sets. Give exactly one of `ingress` and `ingresses`."),
  ingresses: z.array(z.string()).describe("Several Ingresses that all get the same weights."),
  rootService: z
    .string()
    .describe(
      "The backend Service in the Ingress that has the port name `use-annotation`. It is required with `pingPong`. Defaults to `stableService`.",
    ),
  annotationPrefix: z
    .string()
    .describe(
      "The prefix of the annotations that the load balancer controller reads. Defaults to `alb.ingress.kubernetes.io`.",
    ),
  stickinessConfig: stickiness.describe("Keeps each client with the revision that it reached first."),
})
  .extend({
    servicePort: int32.describe("The port of the Services to which the load balancer sends requests."),
  })
  .describe("Splits requests at an AWS Application Load Balancer, through the annotations of an Ingress.");

export type AlbRouting = Described<typeof schema>;

export function settingsOf(routing: TrafficRouting = {}): AlbRouting | undefined {
  return routing.alb as AlbRouting | undefined;
}

export function albIngresses(routing: TrafficRouting | undefined): OneOrMany<string> {
  const alb = settingsOf(routing);
  return { fields: ["alb.ingress", "alb.ingresses"], one: alb?.ingress, many: alb?.ingresses };
}
