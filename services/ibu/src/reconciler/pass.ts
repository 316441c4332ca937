import { messageOf } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import { IBU_NAME, type IbuStage, type ImageBasedUpgrade, timestamp } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { type Host, Refusal } from "../host/host.ts";
import { cleaningOf, conditionsOf, desiredStage, runningStage } from "../transitions/index.ts";
import type { Keeper } from "./keeper.ts";
import type { Objects } from "./objects.ts";
import { type Report, reported, REQUEUE, requeueOf } from "./report.ts";
import { answered } from "./request.ts";
import { readHostState, type Situation, situationOf } from "./situation.ts";

/** One pass of the running stage. */
export interface Turn extends Situation {
  /** As it was when the turn began. */
  readonly object: ImageBasedUpgrade;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** Stores news at once, and gives the object as stored. It throws if somebody has changed the object. */
  readonly report: (news: Report) => Promise<ImageBasedUpgrade>;
  /** Undefined removes an annotation. */
  readonly annotate: (annotations: Readonly<Record<string, string | undefined>>) => Promise<void>;
}

/** Safe to repeat from any point. A `Refusal` fails the stage, and any other error is retried. */
export type Handler = (turn: Turn) => Promise<Report>;

export interface Ports {
  readonly objects: Objects;
  readonly keeper: Keeper;
  readonly host: Host;
  readonly handlers: Readonly<Record<IbuStage, Handler>>;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Gives the time after which to look again, if any. */
export async function reconcile(name: string, ports: Ports): Promise<number | undefined> {
  const { objects, log } = ports;
  if (name !== IBU_NAME) {
    log.error({ name }, `ignoring an ImageBasedUpgrade that is not named ${IBU_NAME}`);
    return undefined;
  }
  log.info("pass started");
  let live: ImageBasedUpgrade | undefined;
  try {
    live = await objects.get();
  } catch (error) {
    log.error({ cause: messageOf(error), requeueMs: REQUEUE.short }, "cannot read the object");
    return REQUEUE.short;
  }
  const requeueMs = await advance(live, ports);
  log.info({ requeueMs }, "pass finished");
  return requeueMs;
}

async function advance(live: ImageBasedUpgrade | undefined, ports: Ports): Promise<number | undefined> {
  const { objects, keeper, host, handlers, log, signal } = ports;
  const state = await readHostState(host);
  let object = await keeper.ensure(objects, live, state);
  const situation = situationOf(state, object);
  log.info({ resourceVersion: object.metadata.resourceVersion, stage: desiredStage(object) }, "loaded");

  async function store(wanted: ImageBasedUpgrade): Promise<ImageBasedUpgrade> {
    object = await objects.write(object, wanted);
    await keeper.remember(object, state);
    return object;
  }

  await store(answered(object, situation, timestamp(Date.now())));
  const stage = runningStage(conditionsOf(object));
  if (stage === undefined) return undefined;

  const report: Turn["report"] = (news) =>
    store(reported(object, stage, news, situation.afterPivot, timestamp(Date.now())));
  const annotate: Turn["annotate"] = async (changes) => {
    const entries = Object.entries({ ...object.metadata.annotations, ...changes });
    const annotations = Object.fromEntries(
      entries.filter((entry): entry is [string, string] => entry[1] !== undefined),
    );
    await store({ ...object, metadata: { ...object.metadata, annotations } });
  };

  let outcome: Report;
  try {
    outcome = await handlers[stage]({ ...situation, object, log, signal, report, annotate });
  } catch (error) {
    if (signal.aborted || isConflict(error)) throw error;
    if (!(error instanceof Refusal)) {
      if (!cleaningOf(conditionsOf(object))?.endsWith("Failed"))
        await report({ kind: "progress", message: `Retrying after an error: ${messageOf(error)}` }).catch(
          (second: unknown) => log.warn({ cause: messageOf(second) }, "cannot write the status"),
        );
      throw error;
    }
    outcome = { kind: "failed", cause: error.message };
  }
  await report(outcome);
  return requeueOf(stage, outcome);
}
