import { createHmac } from "node:crypto";
import { z } from "zod";
import {
  type Delivery,
  equalInConstantTime,
  NOTHING,
  payloadOf,
  RequestError,
  type Selection,
} from "./delivery.ts";

const push = z.object({
  ref: z.string(),
  repository: z.object({ clone_url: z.string(), ssh_url: z.string().optional() }),
});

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

export function fromGitHub({ headers, body }: Delivery, secret: Buffer): Selection {
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  if (!equalInConstantTime(headers["x-hub-signature-256"]?.[0] ?? "", signature))
    throw new RequestError(401, "X-Hub-Signature-256 is missing or wrong");

  const isForm = headers["content-type"]?.[0]?.startsWith("application/x-www-form-urlencoded");
  const json = (isForm && new URLSearchParams(body.toString()).get("payload")) || body;
  switch (headers["x-github-event"]?.[0]) {
    case "ping":
      return NOTHING;
    case "push": {
      const { ref, repository } = payloadOf(json, push);
      return {
        kind: "gitPush",
        urls: [repository.clone_url, repository.ssh_url ?? repository.clone_url],
        ref,
      };
    }
    case "package":
    case "registry_package": {
      const event = payloadOf(json, packageEvent);
      const { package_type: type = "", package_version: version } =
        event.package ?? event.registry_package ?? {};
      if (!/^(?:container|docker)$/i.test(type) || !version?.package_url) return NOTHING;
      const tag = version.container_metadata?.tag?.name ?? undefined;
      return { kind: "registryPush", reference: version.package_url, tag };
    }
    default:
      throw new RequestError(400, "the supported events are ping, push, package and registry_package");
  }
}
