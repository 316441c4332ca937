import { z } from "zod";
import { type Delivery, NOTHING, payloadOf, type Selection, unsupportedEvent } from "./delivery.ts";
import { checkSignature } from "./proof.ts";

const link = z.object({ href: z.string() });
const withPage = z.object({ links: z.object({ html: link }) });

const cloudPush = z.object({
  repository: withPage,
  // `new` is null when a branch or a tag is deleted.
  push: z.object({
    changes: z.array(
      z.object({ new: z.object({ type: z.string().optional(), name: z.string() }).nullish() }),
    ),
  }),
});
const cloudPullRequest = z.object({ pullrequest: withPage });

const dataCenterPush = z.object({
  repository: z.object({ links: z.object({ clone: z.array(link) }) }),
  changes: z.array(z.object({ ref: z.object({ id: z.string() }) })),
});

/** Bitbucket Cloud and Bitbucket Data Center sign alike, and have events of their own. */
export function fromBitbucket(delivery: Delivery, secret: Buffer): Selection {
  checkSignature(delivery, "X-Hub-Signature", secret);
  const { headers, body } = delivery;
  switch (headers["x-event-key"]?.[0]) {
    case "diagnostics:ping":
      return NOTHING;
    case "repo:push": {
      const { repository, push } = payloadOf(body, cloudPush);
      const refs = push.changes.flatMap(({ new: ref }) =>
        ref ? [`refs/${ref.type?.endsWith("tag") ? "tags" : "heads"}/${ref.name}`] : [],
      );
      return { kind: "gitPush", urls: [repository.links.html.href], refs };
    }
    case "repo:refs_changed": {
      const { repository, changes } = payloadOf(body, dataCenterPush);
      const urls = repository.links.clone.map(({ href }) => href);
      return { kind: "gitPush", urls, refs: changes.map(({ ref }) => ref.id) };
    }
    case "pullrequest:fulfilled":
    case "pullrequest:rejected":
      return {
        kind: "pullRequestEnded",
        urls: [payloadOf(body, cloudPullRequest).pullrequest.links.html.href],
      };
    // No step can wait for a pull request on Data Center.
    case "pr:merged":
    case "pr:declined":
      return NOTHING;
    default:
      throw unsupportedEvent(
        "repo:push",
        "pullrequest:fulfilled",
        "pullrequest:rejected",
        "repo:refs_changed",
      );
  }
}
