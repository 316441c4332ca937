// The options of every command that calls the gateway, spelt as kubectl spells them.
import { tryParseDuration } from "@slipway/expr/duration";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Format } from "./terminal/output.ts";

export interface CommonOptions {
  readonly namespace?: string;
  readonly output?: Format;
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly address?: string;
  readonly token?: string;
  readonly caFile?: string;
  readonly plaintext?: boolean;
}

/** Added at every level, so that they can stand before or after a command's name. */
export function withCommonOptions(command: Command): Command {
  return command
    .option(
      "-n, --namespace <name>",
      'default: that of the kubeconfig\'s context, or "default"',
      withoutEquals,
    )
    .option("-o, --output <format>", "json or yaml", parseFormat)
    .optionsGroup("Connection:")
    .option("--context <name>", "the kubeconfig's context to use")
    .option("--kubeconfig <path>", "the kubeconfig to use")
    .option("--address <host:port>", "the gateway (env: SLIPWAY_ADDRESS); by default, a port-forward to it")
    .option(
      "--token <token>",
      "a Kubernetes bearer token (env: SLIPWAY_TOKEN); by default, the kubeconfig's user",
    )
    .option("--ca-file <path>", "the CA of the gateway's certificate (env: SLIPWAY_CA_FILE)")
    .option("--plaintext", "connect without TLS");
}

/** Of an option given twice, the later wins. */
export function commonOptionsOf(command: Command): CommonOptions {
  return { ...(command.parent && commonOptionsOf(command.parent)), ...command.opts<CommonOptions>() };
}

/** Commander has no flag that takes a value only after `=`: one with an optional value would swallow the name. */
export function withoutBooleanValues(args: readonly string[]): string[] {
  return args.map((arg) =>
    arg.replace(/^(?:--watch|-w)=true$/, "--watch").replace(/^(?:--watch|-w)=false$/, "--no-watch"),
  );
}

/** In milliseconds. */
export function parseDuration(text: string): number {
  const ms = tryParseDuration(withoutEquals(text));
  if (ms === undefined || ms < 0)
    throw new InvalidArgumentError("Give a duration such as 90s, 10m or 1h30m.");
  return ms;
}

function parseFormat(text: string): Format {
  const format = withoutEquals(text);
  if (format !== "json" && format !== "yaml") throw new InvalidArgumentError("Give json or yaml.");
  return format;
}

/** Commander leaves the sign of `-n=shop` in the value. */
function withoutEquals(value: string): string {
  return value.replace(/^=/, "");
}

export function forceOption(): Option {
  return new Option("--force", "change the spec even if Argo CD's self-heal would put it back");
}
