// The options of every command that calls the gateway, spelt as kubectl spells them.
import { tryParseDuration } from "@slipway/expr/duration";
import type { Impersonation } from "@slipway/kube";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Format } from "./terminal/output.ts";

export interface CommonOptions {
  readonly namespace?: string;
  readonly output?: Format;
  readonly address?: string;
  readonly caFile?: string;
  readonly plaintext?: boolean;
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly token?: string | undefined;
  readonly as?: string | undefined;
  readonly asGroup?: readonly string[] | undefined;
  readonly asUid?: string | undefined;
  /** In milliseconds. With 0, each request keeps its own deadline. */
  readonly requestTimeout?: number;
  readonly clusterName?: string;
  readonly user?: string;
  readonly server?: string;
  readonly certificateAuthority?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly tlsServerName?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
}

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `lint` and `traffic set` have a `--cluster` of their own, so kubectl's is stored under another name. */
class ClusterOption extends Option {
  override attributeName(): string {
    return "clusterName";
  }
}

function kubectlOptions(): Option[] {
  return [
    new Option("--context <name>", "the kubeconfig context to use"),
    new Option("--kubeconfig <path>", "the kubeconfig file to use (env: KUBECONFIG)"),
    new Option(
      "--token <token>",
      "a Kubernetes bearer token to use instead of the kubeconfig's user (env: SLIPWAY_TOKEN)",
    ),
    new Option("--as <user>", "impersonate this user or ServiceAccount"),
    new Option("--as-group <group>", "with --as, impersonate this group too (repeatable)").argParser(collect),
    new Option("--request-timeout <duration>", "give up on a single request after this long").argParser(
      (text) => Math.min(Math.ceil(parseDurationOrSeconds(text)), LONGEST_TIMER_MS),
    ),
    ...[
      new ClusterOption("--cluster <name>"),
      ...[
        "--as-uid <uid>",
        "--user <name>",
        "-s, --server <url>",
        "--certificate-authority <path>",
        "--insecure-skip-tls-verify",
        "--tls-server-name <name>",
        "--client-certificate <path>",
        "--client-key <path>",
      ].map((flags) => new Option(flags)),
    ].map((option) => option.hideHelp()),
  ];
}

/** Slipway has no discovery cache, asks for no compression, and keeps no log of its requests. */
const WITHOUT_EFFECT = [
  "--cache-dir <path>",
  "--disable-compression",
  "-v, --kloglevel <level>",
  "--loglevel <level>",
];

/** Added at every level, so that they can stand before or after a command's name. */
export function withCommonOptions(command: Command): Command {
  command
    .option(
      "-n, --namespace <name>",
      'the namespace, or the Project (default: the namespace of the kubeconfig context, or "default")',
    )
    .option("-o, --output <format>", "print json or yaml instead of text", parseFormat)
    .option("--no-color", "do not use colour, even in a terminal (env: NO_COLOR)")
    .on("option:no-color", () => (process.env["NO_COLOR"] = "1"))
    .optionsGroup("Connection (kubectl's other global flags work too):")
    .option(
      "--address <host:port>",
      "the gateway's address; by default, the CLI forwards a port to a gateway pod (env: SLIPWAY_ADDRESS)",
    )
    .option(
      "--ca-file <path>",
      "with an address, the CA that signed the gateway's certificate; by default, the system's CAs (env: SLIPWAY_CA_FILE)",
    )
    .option("--plaintext", "with an address and a token, connect without TLS, for use inside a service mesh");
  return withKubectlOptions(command);
}

export function withKubectlOptions(command: Command): Command {
  for (const option of [...kubectlOptions(), ...WITHOUT_EFFECT.map((flags) => new Option(flags).hideHelp())])
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option);
  return command;
}

/** Of an option given twice, the later wins, but groups add up. */
export function commonOptionsOf(command: Command): CommonOptions {
  const [outer, own] = [command.parent && commonOptionsOf(command.parent), command.opts<CommonOptions>()];
  const groups = outer?.asGroup && own.asGroup && { asGroup: [...outer.asGroup, ...own.asGroup] };
  return { ...outer, ...own, ...groups };
}

/** The options as arguments of kubectl itself. */
export function kubectlFlagsOf(options: CommonOptions): string[] {
  const { requestTimeout } = options;
  const values: Record<string, string | boolean | number | readonly string[] | undefined> = {
    ...options,
    requestTimeout: requestTimeout && `${requestTimeout}ms`,
  };
  return [new Option("--namespace <name>"), ...kubectlOptions()].flatMap((option) =>
    [values[option.attributeName()] ?? []].flat().map((value) => `${option.long}=${String(value)}`),
  );
}

/** Whether a flag chooses the cluster or its user. The `SLIPWAY_` variables may then be for another. */
export function choosesCluster(options: CommonOptions): boolean {
  const { context, kubeconfig, clusterName, server, user, clientCertificate } = options;
  return [context, kubeconfig, clusterName, server, user, clientCertificate].some(Boolean);
}

export function impersonationOf({
  as: username,
  asGroup: groups,
  asUid: uid,
}: CommonOptions): Impersonation | undefined {
  if (username) return { username, groups, uid };
  if (groups || uid) throw new Error("--as-group and --as-uid need --as");
  return undefined;
}

/** In milliseconds. */
export function parseDuration(text: string): number {
  const ms = tryParseDuration(text);
  if (ms === undefined || ms < 0)
    throw new InvalidArgumentError("Give a duration such as 90s, 10m or 1h30m.");
  return ms;
}

export function parseDurationOrSeconds(text: string): number {
  return /^\d*$/.test(text) ? Number(text) * 1000 : parseDuration(text);
}

export function collect(value: string, earlier: readonly string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}

function parseFormat(format: string): Format {
  if (format !== "json" && format !== "yaml") throw new InvalidArgumentError("Give json or yaml.");
  return format;
}

export function forceOption(): Option {
  return new Option("--force", "change the spec even if Argo CD's self-heal would revert the change");
}
