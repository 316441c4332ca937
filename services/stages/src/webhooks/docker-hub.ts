import { z } from "zod";
import { type Delivery, payloadOf, present, type Selection } from "./delivery.ts";

const push = z.object({
  push_data: z.object({ tag: z.string().optional() }).optional(),
  repository: z.object({ repo_name: z.string() }),
});

/** Docker Hub signs nothing: knowing the address is the proof. */
export function fromDockerHub({ body }: Delivery): Selection {
  const { repository, push_data: pushed } = payloadOf(body, push);
  return {
    kind: "registryPush",
    references: [`docker.io/${repository.repo_name}`],
    tags: present([pushed?.tag]),
  };
}
