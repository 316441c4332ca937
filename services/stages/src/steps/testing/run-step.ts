import { inlineWorkers } from "@slipway/workers/testing";
import { pino } from "pino";
import { NO_CREDENTIAL } from "../../clients/credentials/testing/none.ts";
import { Evaluator } from "../../expressions/evaluator.ts";
import { Secrets } from "../../expressions/secrets.ts";
import type { Step } from "../step.ts";
import { STEP_TASKS } from "../tasks.ts";

const { offload } = inlineWorkers(STEP_TASKS);

/** For a first step in a Project that has no objects. */
export function evaluatorFor(secrets = new Secrets(), more = {}) {
  const scope = { ctx: {}, promotionVars: [], stepVars: [], outputs: {}, task: null, freight: [], now: 0 };
  const sources = { project: "shop", sharedNamespace: "shared", read: async () => undefined };
  return new Evaluator({
    scope: () => ({ ...scope, stepMetas: {}, hasFailed: false, statuses: new Map(), ...more }),
    sources,
    secrets,
    offload,
  });
}

/** Runs one step as the engine would, with only as much context as the test gives. */
export function runStep(step: Step, config, context = {}) {
  const { secrets = new Secrets() } = context;
  const metadata = { namespace: "shop", name: "test.01.abcdef0", uid: "promotion-uid" };
  return step.run(step.config.parse(config), {
    promotion: { metadata, spec: { stage: "test" } },
    stage: { metadata: { ...metadata, name: "test" }, spec: { requestedFreight: [] } },
    freight: { id: "", items: {} },
    alias: "step-1",
    outputOf: () => undefined,
    offload,
    evaluator: evaluatorFor(secrets),
    findCredential: async () => NO_CREDENTIAL,
    wakeOn: () => {},
    secrets,
    settings: {},
    log: pino({ enabled: false }),
    signal: new AbortController().signal,
    ...context,
  });
}
