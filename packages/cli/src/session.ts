import { Connection } from "@slipway/api";
import { RolloutServiceService } from "@slipway/api/analysis";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { UpgradeServiceService } from "@slipway/api/ibu";
import { StageServiceService } from "@slipway/api/stages";
import { TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import type { Client } from "nice-grpc";
import { type Obstacle, pathToGateway } from "./endpoint.ts";
import { cliErrorOf } from "./cli-error.ts";
import { contextNamespace } from "./kubeconfig.ts";
import type { CommonOptions } from "./options.ts";
import { exitWhenOutputFails, type Format } from "./terminal/output.ts";

/** Longer than the services' own calls may take, so that it is their explanation that arrives. */
const CALL_TIMEOUT_MS = 30_000;

/** What a command is about, and how it prints. */
export interface Output {
  readonly namespace: string;
  readonly format: Format | undefined;
}

/** What a command that calls the gateway works with. */
export interface Session extends Output {
  readonly connection: Connection;
  readonly rollouts: Client<RolloutServiceService>;
  readonly traffic: Client<TrafficTargetServiceService>;
  readonly stages: Client<StageServiceService>;
  readonly runs: Client<RunQueryServiceService>;
  readonly upgrades: Client<UpgradeServiceService>;
  readonly obstacle: () => Obstacle | undefined;
}

export function outputOf(options: CommonOptions): Output {
  // Node warns of grpc-js giving an IP address as the TLS server name, which the user can do nothing about.
  process.noDeprecation = true;
  exitWhenOutputFails();
  return { namespace: options.namespace || contextNamespace(process.env, options), format: options.output };
}

export async function inSession<T>(
  options: CommonOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const output = outputOf(options);
  const path = await pathToGateway(options, process.env);
  const connection = new Connection({
    ...path.endpoint,
    timeoutMs: options.requestTimeout || CALL_TIMEOUT_MS,
    firstReplyMs: options.requestTimeout || undefined,
  });
  try {
    return await work({
      ...output,
      connection,
      rollouts: connection.client(RolloutServiceService),
      traffic: connection.client(TrafficTargetServiceService),
      stages: connection.client(StageServiceService),
      runs: connection.client(RunQueryServiceService),
      upgrades: connection.client(UpgradeServiceService),
      obstacle: () => path.obstacle?.(),
    });
  } catch (error) {
    throw cliErrorOf(error, path);
  } finally {
    connection.close();
    path.close?.();
  }
}
