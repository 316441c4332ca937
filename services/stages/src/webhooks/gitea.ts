import { type Delivery, jsonOf, type Selection, unsupportedEvent } from "./delivery.ts";
import { fromPullRequest, fromPush } from "./github.ts";
import { checkSignature } from "./proof.ts";

/** Forgejo sends Gitea's headers beside its own, and both use GitHub's payloads. */
export function fromGitea(delivery: Delivery, secret: Buffer): Selection {
  const json = jsonOf(delivery);
  // Unlike GitHub, Gitea signs the JSON and not the form around it.
  checkSignature({ ...delivery, body: Buffer.from(json) }, "X-Hub-Signature-256", secret);
  switch (delivery.headers["x-gitea-event"]?.[0]) {
    case "push":
      return fromPush(json);
    case "pull_request":
      return fromPullRequest(json);
    default:
      throw unsupportedEvent("push", "pull_request");
  }
}
