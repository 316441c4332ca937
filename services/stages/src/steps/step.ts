import type { ClusterView } from "@slipway/cluster";
import type { FreightCollection, HealthCheck, Promotion, Stage } from "@slipway/resources";
import type { Host } from "@slipway/service";
import type { Offload } from "@slipway/workers/task";
import type { z } from "zod";
import type { FindCredential } from "../clients/credentials/credential.ts";
import type { Evaluator } from "../expressions/evaluator.ts";
import type { Secrets } from "../expressions/secrets.ts";
import type { StagesSettings } from "../settings.ts";
import type { Workspace } from "./workspace/workspace.ts";
import type { ApplicationTarget } from "./argocd/targets.ts";

/** JSON, for later steps' expressions. It is stored in the Promotion's status, with any secret masked. */
export type Output = Readonly<Record<string, unknown>>;

export type Outcome =
  | {
      readonly status: "Succeeded" | "Skipped";
      readonly message?: string;
      readonly output?: Output;
      readonly healthCheck?: HealthCheck;
    }
  /** Waiting for something outside. The step is run again after `pollMs`, or sooner if the Promotion is woken. */
  | {
      readonly status: "Running";
      readonly message: string;
      readonly output?: Output;
      readonly pollMs?: number;
    }
  | {
      readonly status: "Failed";
      readonly message: string;
      readonly output?: Output;
      /** Set if a retry could change that. There is one only if the manifest has `retry`. */
      readonly mayPass?: boolean;
    };

/** The bare repositories that the Project's earlier Promotions have left, by a key that covers URL and credential. */
export interface EarlierClones {
  /** Moves one to `dir`, if there is one. Its refs are out of date. */
  take(key: string, dir: string): Promise<boolean>;
  /** Says that `dir` has a new one, for later Promotions. */
  offer(key: string, dir: string): void;
}

export interface StepContext {
  readonly promotion: Promotion;
  readonly stage: Stage;
  /** The target Freight, and what the Stage holds from its other origins. */
  readonly freight: FreightCollection;
  readonly alias: string;
  /** The output of an earlier step, by the alias that it has in this step's own task. */
  readonly outputOf: (alias: string) => Output | undefined;
  /** What this step last returned: before a poll, or before the Promotion had to start over. */
  readonly earlierOutput: Output | undefined;
  /** Runs a task in a worker. All work whose cost a user's file, reply or pattern decides goes through it. */
  readonly offload: Offload;
  /** The same, with the variables and functions of `${{ }}`, for a step that evaluates expressions of its own. */
  readonly evaluator: Evaluator;
  readonly workspace: Workspace;
  /** Absent in a dry run. */
  readonly earlierClones?: EarlierClones | undefined;
  readonly findCredential: FindCredential;
  readonly cluster: ClusterView;
  /** For reading fields that the cache in `cluster` drops. */
  readonly client: Host["client"];
  /** Ends this step's wait early when one of these Applications changes. Call it before reading them. */
  readonly wakeOn: (applications: readonly ApplicationTarget[]) => void;
  /** For what a step derives from a secret, or stores by itself. Its outcome, Events and log are masked for it. */
  readonly secrets: Secrets;
  readonly events: Pick<Host["events"], "record">;
  readonly settings: StagesSettings;
  readonly log: Host["log"];
  /** Nothing outside the workspace may change. Only steps that are `isLocal` run then. */
  readonly isDryRun?: boolean;
  /** Aborts when the Promotion is terminated, the step times out, or this replica stops. */
  readonly signal: AbortSignal;
}

/**
 * One kind of promotion step. It must be safe to repeat, from any point and in a new workspace: it adopts the commit,
 * pull request or sync that an earlier attempt made. What it throws is retried up to the step's `errorThreshold`,
 * unless it is a `TerminalError`.
 */
export interface Step<Config = unknown> {
  /** Strict, so that a misspelt key is an error. It sees the config with its expressions evaluated. */
  readonly config: z.ZodType<Config>;
  /** How long it may stay Running when the manifest does not say. No limit by default. */
  readonly timeoutMs?: number;
  /** Set if it changes nothing outside the workspace. A dry run stops at the first step without it. */
  readonly isLocal?: boolean;
  /** Set if it writes its config's values to files, where an expression that gave nil by mistake would become `null`. */
  readonly refusesNil?: boolean;
  /** Set if it cannot find out what an earlier attempt did. Once it has succeeded, the same config is not run again. */
  readonly runsOnce?: boolean;
  /** Set if it needs `earlierOutput` after a crash. Its output is then stored before the next step begins. */
  readonly adoptsOutput?: boolean;
  /** Says which feature the raw config asks for that Slipway lacks. Asked before the first step runs. */
  unsupported?(config: Readonly<Record<string, unknown>>): string | undefined;
  /** The secrets that it derives from its config. They are remembered also when it is not run again. */
  secretsIn?(config: Config): unknown;
  run(config: Config, context: StepContext): Promise<Outcome>;
}

/** By the name that `uses` gives. */
export type Steps = Readonly<Record<string, Step>>;

export function defineStep<Config>(step: Step<Config>): Step<Config> {
  return step;
}
