import { z } from "zod";
import { type Delivery, payloadOf, present, type Selection, unsupportedEvent } from "./delivery.ts";
import { checkSignature } from "./proof.ts";

const envelope = z.object({ domain: z.string(), event_type: z.string() });

const push = z.object({
  jpd_origin: z.url(),
  data: z.object({
    repo_key: z.string(),
    /** IMAGE/TAG/manifest.json */
    path: z.string(),
    tag: z.string().nullish(),
  }),
});

/** An event names the local repository, so a receiver says which virtual one its subscribers read. */
export function fromArtifactory(
  delivery: Delivery,
  secret: Buffer,
  virtualRepoName: string | undefined,
): Selection {
  checkSignature(delivery, "X-JFrog-Event-Auth", secret, "");
  const { domain, event_type: event } = payloadOf(delivery.body, envelope);
  if (domain !== "docker" || event !== "pushed") throw unsupportedEvent("pushed, in the domain docker");

  const { jpd_origin: origin, data } = payloadOf(delivery.body, push);
  const { host } = new URL(origin);
  const repository = virtualRepoName || data.repo_key;
  const image = data.path.split("/").slice(0, -2).join("/");
  // A repository is reached by its path or by its subdomain.
  const references = [`${host}/${repository}/${image}`, `${repository}.${host}/${image}`];
  return { kind: "registryPush", references, tags: present([data.tag]) };
}
