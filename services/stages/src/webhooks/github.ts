import { z } from "zod";
import {
  type Delivery,
  jsonOf,
  NOTHING,
  payloadOf,
  present,
  type Selection,
  unsupportedEvent,
} from "./delivery.ts";
import { checkSignature } from "./proof.ts";

const push = z.object({
  ref: z.string(),
  repository: z.object({ clone_url: z.string(), ssh_url: z.string().optional() }),
});

const pullRequest = z.object({ action: z.string(), pull_request: z.object({ html_url: z.string() }) });

const published = z.object({
  package_type: z.string(),
  package_version: z
    .object({
      package_url: z.string().nullish(),
      container_metadata: z.object({ tag: z.object({ name: z.string().nullish() }).nullish() }).nullish(),
    })
    .nullish(),
});

/** A repository's webhook sends `package`, and a GitHub App's `registry_package`. */
const packageEvent = z.object({ package: published.optional(), registry_package: published.optional() });

export function fromGitHub(delivery: Delivery, secret: Buffer): Selection {
  checkSignature(delivery, "X-Hub-Signature-256", secret);
  const json = jsonOf(delivery);
  switch (delivery.headers["x-github-event"]?.[0]) {
    case "ping":
      return NOTHING;
    case "push":
      return fromPush(json);
    case "pull_request":
      return fromPullRequest(json);
    case "package":
    case "registry_package":
      return fromPackage(json);
    default:
      throw unsupportedEvent("ping", "push", "pull_request", "package", "registry_package");
  }
}

export function fromPush(json: Buffer | string): Selection {
  const { ref, repository } = payloadOf(json, push);
  return { kind: "gitPush", urls: present([repository.clone_url, repository.ssh_url]), refs: [ref] };
}

/** A merge is also reported as `closed`. */
export function fromPullRequest(json: Buffer | string): Selection {
  const { action, pull_request: pull } = payloadOf(json, pullRequest);
  return action === "closed" ? { kind: "pullRequestEnded", urls: [pull.html_url] } : NOTHING;
}

function fromPackage(json: Buffer | string): Selection {
  const event = payloadOf(json, packageEvent);
  const { package_type: type = "", package_version: version } = event.package ?? event.registry_package ?? {};
  if (!/^(?:container|docker)$/i.test(type) || !version?.package_url) return NOTHING;
  const tags = present([version.container_metadata?.tag?.name]);
  return { kind: "registryPush", references: [version.package_url], tags };
}
