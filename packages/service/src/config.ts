import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { messageOf } from "@slipway/async";
import { parseLoopbackList } from "@slipway/http/loopback";
import { DEFAULT_NAMESPACE } from "@slipway/resources";
import { Command, Option } from "commander";
import { z } from "zod";

const text = z.string().min(1, "must not be empty");

const listenAddress = z
  .string()
  .refine((value) => Number(/^(?:\[[^\]]+\]|[^:]+):(\d+)$/.exec(value)?.[1]) <= 65535, "must be HOST:PORT");

/** The value is left out of the message, because it may hold a password. */
const natsUrls = z
  .string()
  .refine(
    (urls) =>
      urls.split(",").every((url) => /^(nats|tls):\/\/./.test(url.trim()) && URL.canParse(url.trim())),
    "must be nats:// or tls:// URLs, separated by commas",
  );

const loopbackList = z.string().superRefine((list, context) => {
  try {
    parseLoopbackList(list);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

export const switchedOn = z
  .union([z.boolean(), z.stringbool()], "must be true or false")
  .default(false)
  .meta({ isSwitch: true });

/** What every service takes. A key `natsUrl` is the flag `--nats-url` and the variable `SLIPWAY_NATS_URL`. */
export const hostSettings = {
  kubeconfig: text.optional().describe("the kubeconfig; by default KUBECONFIG, or the pod's ServiceAccount"),
  namespace: text.default(DEFAULT_NAMESPACE).describe("where Slipway's ServiceAccounts and Leases are"),
  identity: text
    .optional()
    .describe("this replica's name, unique among replicas; a restart under the same name keeps its keys"),
  listen: listenAddress.default("0.0.0.0:8443").describe("where to serve gRPC"),
  metricsListen: listenAddress
    .default("0.0.0.0:8090")
    .describe("where to serve /metrics, /healthz and /readyz"),
  anonymousMetrics: switchedOn.describe("serve /metrics without a token, to whatever can reach the port"),
  natsUrl: natsUrls.describe("the NATS servers, separated by commas"),
  natsCaFile: text.optional().describe("the CA of their certificates; by default the system's"),
  tlsCertFile: text.optional().describe("this service's certificate"),
  tlsKeyFile: text.optional().describe("its private key"),
  caFile: text.optional().describe("the CA of the other services' certificates; by default the system's"),
  plaintext: switchedOn.describe("serve and call without TLS, where a mesh provides it"),
  allowLoopback: loopbackList
    .default("")
    .describe("the loopback addresses that manifests may name, such as localhost:9090, separated by commas"),
  logLevel: z.enum(["debug", "info", "warn", "error"]).default("info").describe("debug, info, warn or error"),
};

/** For a service that calls another. */
export const callerSettings = {
  serviceTokenFile: text.describe("a token of this service's ServiceAccount, for the audience slipway"),
};

/** For a service that reconciles. */
export const scopeSettings = {
  instanceId: text.default("slipway").describe("handle the objects labelled with this instance id or shard"),
  unlabelled: z
    .enum(["auto", "always", "never"])
    .default("auto")
    .describe(
      "handle objects with no instance id: always, never, or auto (unless the tool that Slipway replaces is installed)",
    ),
};

export function addressOf(service: string): z.ZodOptional<z.ZodString> {
  return text.optional().describe(`the ${service} service's gRPC address; none if it is switched off`);
}

export type Settings<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;
export type HostSettings = Settings<typeof hostSettings>;

/** Reads settings from flags, or else from the environment. Throws one error that names every invalid setting. */
export function readSettings<Shape extends Record<string, z.ZodType>>(
  program: string,
  shape: Shape,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Settings<Shape> {
  const command = new Command(program);
  for (const [key, schema] of Object.entries(shape)) {
    const fallback = schema.safeParse(undefined).data;
    const notes = [
      variableOf(key),
      ...(fallback && typeof fallback !== "object" ? [`default ${fallback as string}`] : []),
    ].join("; ");
    const flag = schema.meta()?.["isSwitch"] ? flagOf(key) : `${flagOf(key)} <value>`;
    command.addOption(new Option(flag, `${schema.description} (${notes})`));
  }
  const flags = command.parse(args, { from: "user" }).opts<Record<string, unknown>>();

  const given = Object.keys(shape).map((key) => [key, flags[key] ?? (env[variableOf(key)] || undefined)]);
  const parsed = z.object(shape).safeParse(Object.fromEntries(given), {
    error: ({ input }) => (input === undefined ? "is required" : undefined),
  });
  if (parsed.success) return parsed.data;
  const errors = parsed.error.issues.map(
    ({ path, message }) => `${flagOf(String(path[0]))} (${variableOf(String(path[0]))}): ${message}`,
  );
  throw new Error(errors.join("; "));
}

export function readSetting(flag: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (cause) {
    throw new Error(`${flag}: ${messageOf(cause)}`, { cause });
  }
}

export function uniqueIdentity(): string {
  return `${hostname()}-${randomBytes(4).toString("hex")}`;
}

function flagOf(key: string): string {
  return `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

function variableOf(key: string): string {
  return `SLIPWAY_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}
