import { createHash } from "node:crypto";
import type { Reader } from "@slipway/cluster";
import { type ClusterConfig, type ConfigStatus, type ProjectConfig, Secret } from "@slipway/resources";
import { z } from "zod";
import type { StagesSettings } from "../../settings.ts";
import { type Action, action } from "./actions.ts";

export type Config = ProjectConfig | ClusterConfig;

export interface ReceiverContext {
  readonly cluster: Reader;
  readonly settings: Pick<StagesSettings, "systemNamespace" | "webhookListen" | "webhookBaseUrl">;
}

export interface Receiver {
  readonly name: string;
  readonly kind: keyof typeof SECRET_KEYS;
  /** Whose Warehouses and Promotions it may refresh. Undefined for the ClusterConfig's, which reach every Project. */
  readonly project: string | undefined;
  readonly secret: Buffer;
  readonly path: string;
  readonly actions: readonly Action[];
  readonly virtualRepoName: string | undefined;
}

/** Each kind of receiver, and the key that it reads in its Secret. */
const SECRET_KEYS = {
  artifactory: "secret-token",
  azure: "secret",
  bitbucket: "secret",
  dockerhub: "secret",
  generic: "secret",
  gitea: "secret",
  github: "secret",
  gitlab: "secret-token",
  harbor: "auth-header",
  quay: "secret",
} as const;

const KINDS = Object.keys(SECRET_KEYS) as Receiver["kind"][];

const options = z.object({
  secretRef: z.object({ name: z.string().min(1) }),
  actions: z.array(action).default([]),
  virtualRepoName: z.string().optional(),
});

export interface ReceiverStatuses {
  /** The addresses of the receivers that work. */
  readonly statuses: NonNullable<ConfigStatus["webhookReceivers"]>;
  /** What is wrong with the others. */
  readonly error: string | undefined;
}

export async function receiverStatuses(config: Config, context: ReceiverContext): Promise<ReceiverStatuses> {
  const { webhookListen, webhookBaseUrl } = context.settings;
  if (webhookListen === undefined && config.spec?.webhookReceivers?.length)
    return {
      statuses: [],
      error: "webhook receivers are off: start the stages service with --webhook-listen",
    };

  const { receivers, errors } = await readReceivers(config, context);
  const base = webhookBaseUrl ?? `http://${webhookListen}`;
  return {
    statuses: receivers.map(({ name, path }) => ({ name, path, url: new URL(path, base).href })),
    error: errors.join("; ") || undefined,
  };
}

export async function readReceivers(
  { metadata, spec }: Config,
  { cluster, settings }: ReceiverContext,
): Promise<{ receivers: Receiver[]; errors: string[] }> {
  const project = metadata.namespace || undefined;
  const namespace = project ?? settings.systemNamespace;
  const basePath = URL.parse(settings.webhookBaseUrl ?? "")?.pathname.replace(/\/$/, "") ?? "";
  const declared = spec?.webhookReceivers ?? [];

  async function read({ name, ...kinds }: (typeof declared)[number]): Promise<Receiver | string> {
    if (declared.filter((other) => other.name === name).length > 1) return "its name is used twice";
    const [given, ...others] = Object.entries(kinds);
    if (given === undefined || others.length > 0) return `it needs exactly one of ${KINDS.join(", ")}`;
    const kind = KINDS.find((each) => each === given[0]);
    if (kind === undefined) return `${given[0]} is not supported; the kinds are ${KINDS.join(", ")}`;
    const { data, error } = options.safeParse(given[1]);
    if (error)
      return error.issues
        .map(({ path, message }) => `${kind}.${z.core.toDotPath(path)}: ${message}`)
        .join(", ");

    const { secretRef, actions, virtualRepoName } = data;
    const found = await cluster.get(Secret, { namespace, name: secretRef.name });
    const secret = Buffer.from(found?.data?.[SECRET_KEYS[kind]] ?? "", "base64");
    if (secret.toString().trim() === "")
      return `the Secret ${namespace}/${secretRef.name} ${found ? `has no key "${SECRET_KEYS[kind]}"` : "does not exist"}`;
    // Kargo's formula, so that senders keep their addresses.
    const hash = createHash("sha256")
      .update(`${project ?? ""}${name}`)
      .update(secret)
      .digest("hex");
    return { name, kind, project, secret, path: `${basePath}/${kind}/${hash}`, actions, virtualRepoName };
  }

  const [receivers, errors]: [Receiver[], string[]] = [[], []];
  for (const each of declared) {
    const outcome = await read(each);
    if (typeof outcome === "string") errors.push(`webhook receiver "${each.name}": ${outcome}`);
    else receivers.push(outcome);
  }
  return { receivers, errors: [...new Set(errors)] };
}
