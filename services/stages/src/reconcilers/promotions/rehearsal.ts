// One dry run: the first steps of a Promotion that is never stored.
import { randomUUID } from "node:crypto";
import {
  apiVersionOf,
  type Freight,
  namespaceOf,
  Promotion,
  type PromotionStatus,
  type Stage,
  timestamp,
} from "@slipway/resources";
import { z } from "zod";
import type { StagesContext } from "../../context.ts";
import { renderConfig } from "../../expressions/config.ts";
import { type Diff, unpushedChanges } from "../../steps/git/unpushed.ts";
import { STEPS } from "../../steps/index.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";
import { collectionFor, referenceTo } from "./admission.ts";
import { requireRunnable } from "./admit.ts";
import { type Attempt, resultIfSkipped, runOnce, stepContextOf } from "./attempt.ts";
import { draftPromotion } from "./draft.ts";
import { readTasks } from "./read-tasks.ts";
import { maskedStatus } from "./results.ts";
import { evaluatorOf, offloadOf, type Subject } from "./scope.ts";
import { Session } from "./session.ts";
import { begin, conclude, finish, hasFailed, record, shortened } from "./status.ts";
import { readStepsLeft } from "./steps-left.ts";
import { type NamedStep, snapshotOf } from "./tasks.ts";

export interface DryRunRequest {
  readonly stage: Stage;
  readonly freight: Freight;
  readonly actor: string;
}

export interface DryRunProgress {
  /** Masked. */
  readonly promotion: Promotion;
  /** The alias of the first step that would change something outside. */
  readonly stoppedBefore?: string | undefined;
  readonly diffs?: readonly Diff[];
  readonly isPartial?: boolean;
}

export class Rehearsal {
  readonly session: Session;
  readonly #stage: Stage;
  readonly #context: StagesContext;
  readonly #signal: AbortSignal;
  #promotion: Promotion;
  #status: PromotionStatus;
  #steps: readonly NamedStep[] = [];

  constructor({ stage, freight, actor }: DryRunRequest, context: StagesContext, signal: AbortSignal) {
    const now = Date.now();
    const { metadata, spec } = draftPromotion(stage, freight.metadata.name, { actor, now });
    const stamps = { uid: `${now}-${randomUUID()}`, creationTimestamp: timestamp(now), resourceVersion: "" };
    this.#promotion = {
      apiVersion: apiVersionOf(Promotion),
      kind: Promotion.kind,
      metadata: { ...metadata, ...stamps },
      spec: { ...spec, steps: [] },
    };
    this.#status = {
      phase: "Running",
      startedAt: timestamp(now),
      freight: referenceTo(freight),
      freightCollection: collectionFor(stage, freight),
    };
    this.session = new Session(this.#promotion, signal);
    this.#stage = stage;
    this.#context = context;
    this.#signal = signal;
  }

  async admit(): Promise<void> {
    const { steps, vars } = snapshotOf(this.#stage, await readTasks(this.#stage, this.#context.cluster));
    this.#promotion = { ...this.#promotion, spec: { ...this.#promotion.spec, steps, vars } };
    this.#steps = steps;
    await requireRunnable(steps, this.#subject(), this.#context, this.#signal);
  }

  async *runSteps(workspace: Workspace): AsyncGenerator<DryRunProgress, Omit<DryRunProgress, "promotion">> {
    const [context, signal, session] = [this.#context, this.#signal, this.session];
    const log = context.log.child({ dryRun: session.uid, namespace: namespaceOf(this.#stage) });
    const attemptAt = (step: NamedStep): Attempt => ({
      ...this.#subject(),
      step,
      session,
      workspace,
      log,
      signal,
      isDryRun: true,
    });

    let left = this.#steps;
    for (const { retry: _, ...step } of this.#steps) {
      let result = await resultIfSkipped(attemptAt(step), context);
      if (result === undefined) {
        if (STEPS.has(step.uses) && !STEPS.get(step.uses)?.isLocal) break;
        this.#status = begin(this.#status, step, Date.now());
        yield { promotion: await this.shown(signal) };
        result = await runOnce(attemptAt(step), Infinity, context);
      }
      if (result === undefined || signal.aborted) throw signal.reason;
      // With its time up at once, a step that would wait ends.
      this.#status = record(this.#status, step, result, { now: Date.now(), deadline: 0 }).status;
      left = left.slice(1);
    }

    const { commits, isPartial } = readStepsLeft(left);
    const last = this.#steps.at(-1);
    let diffs: Diff[] = [];
    if (last && !hasFailed(this.#status)) {
      const paths = await Promise.all(commits.map((step) => this.#pathOf(step)));
      diffs = await unpushedChanges(stepContextOf(attemptAt(last), context, signal), paths);
    }
    this.#status = conclude(this.#status, Date.now());
    return { stoppedBefore: left[0]?.as, diffs, isPartial };
  }

  fail(message: string): void {
    this.#status = finish(this.#status, "Errored", message, Date.now());
  }

  async shown(signal: AbortSignal): Promise<Promotion> {
    const offload = offloadOf(this.#promotion, this.#context, signal);
    const status = await maskedStatus(
      { ...this.#status, state: undefined },
      this.session.secrets,
      offload,
      Date.now(),
    );
    return { ...this.#promotion, status: shortened(status) };
  }

  /** The rest of the step's config may read the outputs of steps that have not run. */
  async #pathOf(step: NamedStep): Promise<string> {
    const evaluator = evaluatorOf({ ...this.#subject(), step }, this.#context, this.#signal);
    const { path } = await renderConfig(
      { path: step.config?.["path"] },
      z.object({ path: z.string() }),
      (each) => evaluator.render(each),
    );
    return path;
  }

  #subject(): Omit<Subject, "step"> {
    return {
      promotion: this.#promotion,
      status: this.#status,
      stage: this.#stage,
      secrets: this.session.secrets,
    };
  }
}
