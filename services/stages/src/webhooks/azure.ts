import { z } from "zod";
import { type Delivery, NOTHING, payloadOf, present, type Selection, unsupportedEvent } from "./delivery.ts";

/** Container Registry names its event in `action`, and DevOps in `eventType`. */
const envelope = z.object({ action: z.string().optional(), eventType: z.string().optional() });

const imagePush = z.object({
  request: z.object({ host: z.string() }),
  target: z.object({ repository: z.string(), tag: z.string().nullish() }),
});

const repository = z.object({ remoteUrl: z.string() });

const gitPush = z.object({
  resource: z.object({ repository, refUpdates: z.array(z.object({ name: z.string() })) }),
});

const pullRequest = z.object({
  resource: z.object({
    pullRequestId: z.int().optional(),
    status: z.string().optional(),
    repository: repository.extend({ webUrl: z.string() }).partial().optional(),
    _links: z.object({ web: z.object({ href: z.string() }).optional() }).nullish(),
  }),
});

/** Neither service signs anything: knowing the address is the proof. */
export function fromAzure({ body }: Delivery): Selection {
  const { action, eventType } = payloadOf(body, envelope);
  switch (eventType ?? action) {
    case "ping":
      return NOTHING;
    case "push": {
      const { request, target } = payloadOf(body, imagePush);
      return {
        kind: "registryPush",
        references: [`${request.host}/${target.repository}`],
        tags: present([target.tag]),
      };
    }
    case "git.push": {
      const { resource } = payloadOf(body, gitPush);
      return {
        kind: "gitPush",
        urls: [resource.repository.remoteUrl],
        refs: resource.refUpdates.map(({ name }) => name),
      };
    }
    case "git.pullrequest.merged":
    case "git.pullrequest.updated":
      return fromPullRequest(body);
    default:
      throw unsupportedEvent("ping", "push", "git.push", "git.pullrequest.merged", "git.pullrequest.updated");
  }
}

function fromPullRequest(body: Buffer): Selection {
  const { status, pullRequestId, repository: home, _links: links } = payloadOf(body, pullRequest).resource;
  // `merged` is also sent for the trial merge of a pull request that stays open.
  if (status === "active") return NOTHING;
  const pages = present([home?.webUrl, home?.remoteUrl]).map((url) => `${url}/pullrequest/${pullRequestId}`);
  return { kind: "pullRequestEnded", urls: present([links?.web?.href, ...pages]) };
}
