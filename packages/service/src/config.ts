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
  kubeconfig: text
    .optional()
    .describe(
      "the kubeconfig file; by default KUBECONFIG, then ~/.kube/config, then the pod's ServiceAccount",
    ),
  namespace: text
    .default(DEFAULT_NAMESPACE)
    .describe("the namespace of Slipway's ServiceAccounts and Leases"),
  identity: text
    .optional()
    .describe(
      "a unique name for this replica, by default the host name and a random suffix; a replica that restarts with the same name resumes its work at once",
    ),
  listen: listenAddress.default("0.0.0.0:8443").describe("the address on which to serve gRPC"),
  metricsListen: listenAddress
    .default("0.0.0.0:8090")
    .describe("the address on which to serve /metrics, /healthz and /readyz, over plain HTTP"),
  anonymousMetrics: switchedOn.describe(
    "serve /metrics without a token, to any client that can reach the port",
  ),
  natsUrl: natsUrls.describe(
    "the nats:// or tls:// URLs of the NATS servers, separated by commas; a URL may include USER:PASSWORD@",
  ),
  natsCaFile: text
    .optional()
    .describe("the CA that signed the NATS servers' certificates; by default the system's CAs"),
  tlsCertFile: text
    .optional()
    .describe("the certificate for this service's gRPC port; required without --plaintext"),
  tlsKeyFile: text
    .optional()
    .describe("the private key of the gRPC certificate; required without --plaintext"),
  caFile: text
    .optional()
    .describe("the CA that signed the other services' certificates; by default the system's CAs"),
  plaintext: switchedOn.describe(
    "serve and call gRPC without TLS, for use where a service mesh provides TLS",
  ),
  allowLoopback: loopbackList
    .default("")
    .describe(
      "the loopback addresses that manifests may send requests to, such as localhost:9090, separated by commas",
    ),
  logLevel: z
    .enum(["debug", "info", "warn", "error"])
    .default("info")
    .describe("the lowest level to log: debug, info, warn or error"),
};

/** For a service that calls another. */
export const callerSettings = {
  serviceTokenFile: text.describe(
    "a file with a token of this service's ServiceAccount for the audience slipway, used to call the other services",
  ),
};

/** For a service that reconciles. */
export const scopeSettings = {
  instanceId: text.default("slipway").describe("handle the objects labelled with this instance id or shard"),
  unlabelled: z
    .enum(["auto", "always", "never"])
    .default("auto")
    .describe(
      "whether to handle objects that have no instance id or shard: always, never, or auto (yes, unless the tool that Slipway replaces is installed)",
    ),
};

export function addressOf(service: string): z.ZodOptional<z.ZodString> {
  return text
    .optional()
    .describe(`the gRPC address of the ${service} service; leave it unset if that service is disabled`);
}

export type Settings<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;
export type HostSettings = Settings<typeof hostSettings>;

export interface SettingDescription {
  readonly flag: string;
  readonly variable: string;
  readonly isSwitch: boolean;
  readonly isRequired: boolean;
  readonly defaultText: string | undefined;
  readonly description: string;
}

/** For `--help` and the reference. A default that depends on the machine needs `defaultText` in its schema's metadata. */
export function describeSettings(shape: Record<string, z.ZodType>): SettingDescription[] {
  return Object.entries(shape).map(([key, schema]) => {
    const { success, data } = schema.safeParse(undefined);
    const shown = schema.meta()?.["defaultText"] ?? data;
    return {
      flag: flagOf(key),
      variable: variableOf(key),
      isSwitch: schema.meta()?.["isSwitch"] === true,
      isRequired: !success,
      defaultText:
        typeof shown === "number" || (typeof shown === "string" && shown) ? String(shown) : undefined,
      description: schema.description ?? "",
    };
  });
}

/** Reads settings from flags, or else from the environment. Throws one error that names every invalid setting. */
export function readSettings<Shape extends Record<string, z.ZodType>>(
  program: string,
  shape: Shape,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Settings<Shape> {
  const command = new Command(program);
  for (const { flag, variable, isSwitch, defaultText, description } of describeSettings(shape)) {
    const notes = defaultText === undefined ? variable : `${variable}; default ${defaultText}`;
    command.addOption(new Option(isSwitch ? flag : `${flag} <value>`, `${description} (${notes})`));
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
