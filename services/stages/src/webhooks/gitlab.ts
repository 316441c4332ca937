import { z } from "zod";
import { type Delivery, NOTHING, payloadOf, present, type Selection } from "./delivery.ts";
import { checkToken } from "./proof.ts";

const addresses = z
  .object({ git_http_url: z.string().nullish(), git_ssh_url: z.string().nullish() })
  .nullish();

/** `repository` is the deprecated place for the addresses. */
const push = z.object({ ref: z.string(), project: addresses, repository: addresses });

const mergeRequest = z.object({
  object_attributes: z.object({ url: z.string(), action: z.string().nullish() }),
});

export function fromGitLab(delivery: Delivery, secret: Buffer): Selection {
  checkToken(delivery, "X-Gitlab-Token", secret);
  switch (delivery.headers["x-gitlab-event"]?.[0]) {
    case "Push Hook":
    case "Tag Push Hook": {
      const { ref, project, repository } = payloadOf(delivery.body, push);
      const urls = present([project, repository].flatMap((each) => [each?.git_http_url, each?.git_ssh_url]));
      return { kind: "gitPush", urls, refs: [ref] };
    }
    case "Merge Request Hook": {
      const { action, url } = payloadOf(delivery.body, mergeRequest).object_attributes;
      return action === "merge" || action === "close" ? { kind: "pullRequestEnded", urls: [url] } : NOTHING;
    }
    default:
      // GitLab disables a webhook that is refused a few times in a row, and pushes would then be lost too.
      return NOTHING;
  }
}
