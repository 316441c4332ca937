import { z } from "zod";
import { type Delivery, payloadOf, type Selection } from "./delivery.ts";

const push = z.object({ docker_url: z.string(), updated_tags: z.array(z.string()).nullish() });

/** Quay signs nothing: knowing the address is the proof. */
export function fromQuay({ body }: Delivery): Selection {
  const { docker_url: reference, updated_tags: tags } = payloadOf(body, push);
  return { kind: "registryPush", references: [reference], tags: tags ?? [] };
}
