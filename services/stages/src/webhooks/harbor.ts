import { z } from "zod";
import { type Delivery, payloadOf, present, type Selection, unsupportedEvent } from "./delivery.ts";
import { checkToken } from "./proof.ts";

const pushed = z.object({
  resources: z.array(z.object({ resource_url: z.string(), tag: z.string().nullish() })),
});

/** Harbor sends either its default format or CloudEvents. */
export function fromHarbor(delivery: Delivery, secret: Buffer): Selection {
  checkToken(delivery, "Authorization", secret);
  const { body } = delivery;
  switch (payloadOf(body, z.object({ type: z.string() })).type) {
    case "PUSH_ARTIFACT":
      return selectionOf(payloadOf(body, z.object({ event_data: pushed })).event_data);
    case "harbor.artifact.pushed":
      return selectionOf(payloadOf(body, z.object({ data: pushed })).data);
    default:
      throw unsupportedEvent("PUSH_ARTIFACT", "harbor.artifact.pushed");
  }
}

function selectionOf({ resources }: z.infer<typeof pushed>): Selection {
  const references = resources.map(({ resource_url: url }) => url);
  return { kind: "registryPush", references, tags: present(resources.map(({ tag }) => tag)) };
}
