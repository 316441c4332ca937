import { childSignal, messageOf, sleep } from "@slipway/async";
import { sameJson } from "@slipway/kube";
import { Promotion, type PromotionStatus, type Stage } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { STEPS } from "../../steps/index.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";
import { mustStop } from "./abort.ts";
import { type Attempt, runOnce, resultIfSkipped } from "./attempt.ts";
import {
  begin,
  conclude,
  deadlineOf,
  finishedSteps,
  type StepProgress,
  record,
  startOver,
  timeoutOf,
  unfinishedStep,
  withRefreshHandled,
} from "./status.ts";
import type { Session } from "./session.ts";
import { storeProgress } from "./store.ts";
import type { NamedStep } from "./tasks.ts";
import type { WorkDirs } from "./work-dirs.ts";

/** A step that takes longer is shown as Running. Quicker ones share a write. */
const SHOW_AFTER_MS = 500;

interface NextRun {
  readonly wakeAt: number | undefined;
}

interface RunOptions {
  readonly stage: Stage;
  readonly session: Session;
  readonly workDirs: WorkDirs;
  readonly context: StagesContext;
}

/** One pass over a Running Promotion: its steps in order, until one has to wait or none is left. */
export class Run {
  readonly #options: RunOptions;
  readonly #pass: Pass;
  #promotion: Promotion;
  /** Ahead of the stored one, and with nothing masked. */
  #status: PromotionStatus;

  constructor(promotion: Promotion, options: RunOptions, pass: Pass) {
    this.#options = options;
    this.#pass = pass;
    this.#promotion = promotion;
    this.#status = withRefreshHandled(promotion);
  }

  async advance(): Promise<NextRun> {
    const { session } = this.#options;
    const interruption = childSignal(this.#pass.signal);
    session.interrupt = interruption.abort;
    session.applicationChanged = false;
    try {
      return await this.#runSteps(await this.#openWorkspace(), interruption.signal);
    } finally {
      session.interrupt = undefined;
      interruption.abort();
    }
  }

  async #runSteps(workspace: Workspace, signal: AbortSignal): Promise<NextRun> {
    const { stage, session, context } = this.#options;
    const steps = (this.#promotion.spec.steps ?? []) as readonly NamedStep[];
    const { secrets } = session;

    for (const step of steps.slice(finishedSteps(this.#status).length)) {
      if (mustStop(await context.cluster.get(Promotion, this.#promotion.metadata)) || !this.#pass.isFresh())
        return this.#wait(workspace, undefined);
      const attempt = {
        step,
        promotion: this.#promotion,
        status: this.#status,
        stage,
        session,
        secrets,
        workspace,
      };
      const moved = await this.#attempt({ ...attempt, log: this.#pass.log, signal });
      if (moved === undefined) return this.#store().then(() => ({ wakeAt: undefined }));
      this.#status = moved.status;
      if (moved.wakeAt !== undefined) return this.#wait(workspace, moved.wakeAt);
    }
    this.#status = conclude(this.#status, Date.now());
    await this.#store();
    return { wakeAt: undefined };
  }

  /** Undefined if it was interrupted. */
  async #attempt(attempt: Attempt): Promise<StepProgress | undefined> {
    const { step, signal } = attempt;
    const { context, session } = this.#options;
    const outcome = unfinishedStep(this.#status) ? undefined : await resultIfSkipped(attempt, context);
    if (signal.aborted) return undefined;
    if (outcome) return record(this.#status, step, outcome, { now: Date.now() });

    this.#status = begin(this.#status, step, Date.now());
    // An output is stored before anything is built on it, so that its step can adopt it after a crash.
    if (!sameJson(this.#masked().state ?? {}, this.#promotion.status?.state ?? {})) await this.#store();
    if (mustStop(this.#promotion)) return undefined;

    session.applications = [];
    const deadline = deadlineOf(this.#status, timeoutOf(step, STEPS.get(step.uses)?.timeoutMs));
    const running = runOnce(attempt, deadline, context);
    if (await isSlow(running)) await this.#store();
    const result = await running;
    return signal.aborted ? undefined : record(this.#status, step, result, { now: Date.now(), deadline });
  }

  async #openWorkspace(): Promise<Workspace> {
    const { session, workDirs } = this.#options;
    const { waiting } = session;
    session.waiting = undefined;
    const reopened = await workDirs.reopen(
      session.uid,
      finishedSteps(this.#status).length,
      waiting?.workspace,
    );
    if (waiting) this.#status = { ...this.#status, state: waiting.state };
    if (reopened) return reopened;

    if (finishedSteps(this.#status).length > 0)
      this.#pass.log.info("the Promotion starts over from its first step");
    this.#status = startOver(this.#status);
    return workDirs.create(session.uid).catch((cause: unknown) => {
      throw new TerminalError(`cannot create a working directory: ${messageOf(cause)}`, { cause });
    });
  }

  async #wait(workspace: Workspace, wakeAt: number | undefined): Promise<NextRun> {
    const { session, workDirs } = this.#options;
    this.#pass.signal.throwIfAborted();
    const { state } = this.#status;
    // Masked outputs cannot be used again, so a process that lacks the real ones has to start over.
    if (sameJson(state, this.#masked().state))
      await workDirs.seal(session.uid, workspace, finishedSteps(this.#status).length);
    await this.#store();
    session.waiting = { workspace, state };
    session.dueAt = wakeAt ?? 0;
    return { wakeAt };
  }

  async #store(): Promise<void> {
    this.#promotion = await storeProgress(
      this.#promotion,
      this.#masked(),
      this.#options.context,
      this.#pass.signal,
    );
  }

  #masked(): PromotionStatus {
    const { secrets } = this.#options.session;
    const { message, state, stepExecutionMetadata } = this.#status;
    return {
      ...this.#status,
      message: secrets.maskData(message),
      state:
        state &&
        Object.fromEntries(Object.entries(state).map(([alias, output]) => [alias, secrets.maskData(output)])),
      stepExecutionMetadata: stepExecutionMetadata?.map((each) => ({
        ...each,
        message: secrets.maskData(each.message),
      })),
    };
  }
}

async function isSlow(work: Promise<unknown>): Promise<boolean> {
  const done = new AbortController();
  void work.then(() => done.abort());
  await sleep(SHOW_AFTER_MS, done.signal);
  return !done.signal.aborted;
}
