import type { TrafficRouting } from "@slipway/resources";
import { type Described, int32, optionals } from "@slipway/resources/schema";
import { z } from "zod";
import type { OneOrMany } from "../shared/settings.ts";

export const schema = optionals({
  ingress: z.string(),
  ingresses: z.array(z.string()),
  rootService: z.string(),
  annotationPrefix: z.string(),
  stickinessConfig: z.object({ enabled: z.boolean(), durationSeconds: z.int() }),
}).extend({ servicePort: int32 });

export type AlbRouting = Described<typeof schema>;

export function settingsOf(routing: TrafficRouting = {}): AlbRouting | undefined {
  return routing.alb as AlbRouting | undefined;
}

export function albIngresses(routing: TrafficRouting | undefined): OneOrMany<string> {
  const alb = settingsOf(routing);
  return { fields: ["alb.ingress", "alb.ingresses"], one: alb?.ingress, many: alb?.ingresses };
}
