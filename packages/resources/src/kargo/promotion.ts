import { z } from "zod";
import {
  anyJson,
  checked,
  type Described,
  immutable,
  type CelRule,
  optionals,
  schemaless,
  time,
} from "../schema.ts";
import { boundedName, freightCollection, freightReference, origin } from "./freight.ts";
import { lastHandledRefresh } from "./refresh.ts";

const text = z.string();

const variable = z.object({
  name: text.describe("The name of the variable, which expressions use as `vars.NAME`."),
  value: text
    .optional()
    .describe("The value of the variable. It may contain expressions, which can use earlier variables."),
});
export const variables = z.array(variable);

const task = z.object({
  name: text.describe("The name of the task."),
  kind: z
    .enum(["PromotionTask", "ClusterPromotionTask"])
    .optional()
    .describe("The kind of the task. Defaults to `PromotionTask`."),
});

const retry = optionals({
  timeout: text.describe(
    "How long the step may take, such as `10m`. Without it, the Argo CD steps have 5 minutes, and other steps have no limit.",
  ),
  errorThreshold: z
    .int()
    .describe(
      "How many errors in a row end the step. The wait between attempts doubles from 1 second to 1 minute. Defaults to `1`.",
    ),
});

const ALIAS =
  "A unique name for the step, by which later steps read its output as `outputs.NAME`. Without it, Slipway generates a name such as `step-1`.";

const promotionStep = optionals({
  uses: text.describe(
    "The built-in step to run, such as `git-clone` or `argocd-update`. Give exactly one of `uses` and `task`.",
  ),
  task: task.describe(
    "A task whose steps run in place of this step. It excludes `if`, `continueOnError` and `retry`, and a task cannot call another task.",
  ),
  as: text.describe(ALIAS),
  if: text.describe(
    "An expression that alone decides whether the step runs. Without it, the step is skipped after an earlier step has failed.",
  ),
  continueOnError: z
    .boolean()
    .describe(
      "Keeps a failure of this step from failing the Promotion or skipping later steps. Defaults to `false`.",
    ),
  retry: retry.describe("How long and how often Slipway tries the step."),
  vars: variables.describe(
    "Variables for this step or for the task that it calls. They override variables of the same name.",
  ),
  config: schemaless().describe(
    "The settings of the step that `uses` names. Values may contain expressions, and an unknown key fails the step.",
  ),
});

/** Steps as people write them. Expanding tasks gives a Promotion more of them, and longer aliases. */
function writtenSteps(...rules: readonly CelRule[]): z.ZodArray<typeof promotionStep> {
  // In CEL, `as` and `if` are reserved words.
  const step = checked(promotionStep.extend({ as: boundedName.optional().describe(ALIAS) }), ...rules, {
    rule: "!has(self.__as__) || !self.__as__.matches('^(step|task)-[0-9]+$')",
    message: "aliases of the forms step-N and task-N are reserved",
  });
  return checked(z.array(step).max(200), {
    // A loop within a loop costs the API server seconds on a long list. The outer `all` only names the aliases.
    rule: "[self.map(s, has(s.__as__) && s.__as__ != '', s.__as__)].all(l, l.all(a, l.indexOf(a) == l.lastIndexOf(a)))",
    message: "two steps have the same alias",
  });
}

export const templateSteps = writtenSteps(
  { rule: "has(self.uses) != has(self.task)", message: "give exactly one of uses and task" },
  {
    rule: "!has(self.task) || !(has(self.__if__) || has(self.continueOnError) || has(self.retry))",
    message: "a step that calls a task cannot have if, continueOnError or retry",
  },
).describe(
  "The steps that each Promotion runs, in order, up to 200. A Stage with no steps only passes Freight on to later Stages.",
);

export const promotionTaskSpec = z
  .object({
    vars: variables
      .optional()
      .describe(
        "The task's variables. A value is a default, which the Stage or the calling step can override.",
      ),
    steps: writtenSteps({
      rule: "has(self.uses) && !has(self.task)",
      message: "a task's step needs uses, and cannot call another task",
    })
      .min(1)
      .describe(
        "The steps to run, in order, from 1 to 200. They read each other's outputs as `task.outputs.NAME`.",
      ),
  })
  .describe("The steps of the task, and the variables that they use.");

export const promotionSpec = checked(
  z.object({
    stage: immutable(boundedName.min(1)).describe(
      "The name of the Stage to promote to. It cannot be changed.",
    ),
    freight: immutable(boundedName.min(1))
      .optional()
      .describe(
        "The name of the Freight to promote, which must be available to the Stage. Give exactly one of `freight` and `origin`.",
      ),
    origin: immutable(origin)
      .optional()
      .describe(
        "Promotes the newest available Freight of this Warehouse. Slipway replaces this field with `freight` once it has chosen.",
      ),
    vars: variables
      .optional()
      .describe(
        "The variables of the steps. Slipway copies them from the Stage, and overwrites any that you give.",
      ),
    steps: z
      .array(promotionStep)
      .optional()
      .describe(
        "The steps to run. Slipway copies them from the Stage, with tasks expanded, and overwrites any that you give.",
      ),
  }),
  { rule: "has(self.freight) != has(self.origin)", message: "give exactly one of freight and origin" },
  { rule: "has(self.freight) || !has(oldSelf.freight)", message: "freight cannot be changed" },
).describe("Which Freight to promote to which Stage.");

const stepExecution = optionals({
  alias: text.describe("The name of the step, from its `as`."),
  status: text.describe(
    "The state of the step: `Running`, `Succeeded`, `Skipped`, `Failed`, `Errored` or `Aborted`.",
  ),
  message: text.describe("What the step is waiting for, or why it ended as it did."),
  startedAt: time.describe("When the step started."),
  finishedAt: time.describe("When the step ended."),
  errorCount: z.int().describe("How many attempts in a row have ended in an error."),
  continueOnError: z
    .boolean()
    .describe("True if a failure of this step does not count against the Promotion."),
});

const healthCheck = z.object({
  uses: text.describe("The kind of check, named after the step that asked for it."),
  config: anyJson
    .optional()
    .describe("What to check, such as the Argo CD Applications and their expected revisions."),
});

export const promotionStatus = optionals({
  phase: text.describe(
    "The phase of the Promotion: `Pending`, `Running`, `Succeeded`, `Failed`, `Errored` or `Aborted`.",
  ),
  message: text.describe("Why the Promotion is in that phase."),
  lastHandledRefresh,
  freight: freightReference.describe("A copy of the contents of the Freight that is promoted."),
  freightCollection: freightCollection.describe(
    "All the Freight that the Stage has if the Promotion succeeds, including that of its other origins.",
  ),
  startedAt: time.describe("When the Promotion started to run."),
  finishedAt: time.describe("When the Promotion ended."),
  currentStep: z.int().describe("The index of the step that the Promotion has reached, counted from 0."),
  stepExecutionMetadata: z
    .array(stepExecution)
    .describe("The state of each step that the Promotion has reached, in order."),
  state: schemaless().describe(
    "The outputs of the steps, by step name, with secrets masked. Slipway keeps its own record of restarts under `slipway/ledger`.",
  ),
  healthChecks: z
    .array(healthCheck)
    .describe(
      "The checks that decide the Stage's health after this Promotion. Steps such as `argocd-update` add them.",
    ),
}).describe("How far the Promotion has come, and its result. Slipway writes this.");

export type Variable = Described<typeof variable>;
export type PromotionStep = Described<typeof promotionStep>;
export type PromotionTaskSpec = Described<typeof promotionTaskSpec>;
export type PromotionSpec = Described<typeof promotionSpec>;
export type PromotionStatus = Described<typeof promotionStatus>;
export type StepExecution = Described<typeof stepExecution>;
export type HealthCheck = Described<typeof healthCheck>;
