import { setImmediate } from "node:timers/promises";
import { childSignal, type FairQueue, messageOf, sleep } from "@slipway/async";
import { sameJson } from "@slipway/kube";
import { Promotion, type PromotionStatus, type Stage } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import type { CloneCache } from "../../clients/git/clone-cache.ts";
import type { StagesContext } from "../../context.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { PROGRAM_STEPS, STEPS } from "../../steps/index.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";
import { mustStop } from "./abort.ts";
import { type Attempt, runOnce, resultIfSkipped } from "./attempt.ts";
import { BorrowedClones } from "./borrowed-clones.ts";
import { type DiskQuota, keepMetering } from "./disk-quota.ts";
import { isFinished } from "./phase.ts";
import { maskedStatus } from "./results.ts";
import { offloadOf } from "./scope.ts";
import type { Progress, Session } from "./session.ts";
import {
  begin,
  conclude,
  deadlineOf,
  finish,
  finishedSteps,
  isUpToDate,
  record,
  startOver,
  timeoutOf,
  unfinishedStep,
  withRefreshHandled,
} from "./status.ts";
import { storeProgress } from "./store.ts";
import type { NamedStep } from "./tasks.ts";
import type { WorkDirs } from "./work-dirs.ts";

/** A step that takes longer is shown as Running. */
const SHOW_AFTER_MS = 500;
/** Each write costs the API server as much as the whole Promotion, so quick steps share one. */
const STORE_EVERY_MS = 2000;
/** A step that runs once is stored as soon as it ends, but only this often in one pass. */
const PROMPT_WRITES = 10;

interface NextRun {
  readonly wakeAt: number | undefined;
}

export interface RunPorts {
  /** A place is held while steps run, and not while one waits. */
  readonly places: FairQueue;
  readonly workDirs: WorkDirs;
  readonly clones: CloneCache;
  readonly quota: DiskQuota;
  readonly context: StagesContext;
}

/** One pass over a Running Promotion: its steps in order, until one has to wait or none is left. */
export class Run {
  readonly #stage: Stage;
  readonly #session: Session;
  readonly #ports: RunPorts;
  readonly #pass: Pass;
  readonly #interruption;
  /** As it was last stored. */
  #promotion: Promotion;
  #storedAt = performance.now();
  #promptWrites = 0;

  constructor(promotion: Promotion, stage: Stage, session: Session, ports: RunPorts, pass: Pass) {
    this.#promotion = promotion;
    this.#stage = stage;
    this.#session = session;
    this.#ports = ports;
    this.#pass = pass;
    this.#interruption = childSignal(pass.signal);
  }

  async advance(): Promise<NextRun> {
    const session = this.#session;
    const { signal, abort } = this.#interruption;
    session.interrupt = abort;
    session.applicationChanged = false;
    session.dueAt = 0;
    const [known, stored] = [session.progress?.status, withRefreshHandled(this.#promotion)];
    if (known && isUpToDate(known, stored))
      this.#status = { ...known, lastHandledRefresh: stored.lastHandledRefresh };
    else session.progress = undefined;
    try {
      const wakeAt = await this.#ports.places.run(session.project, () => this.#runSteps(), signal);
      session.dueAt = wakeAt ?? 0;
      return { wakeAt };
    } catch (error) {
      const cause: unknown = signal.aborted ? signal.reason : error;
      if (cause instanceof TerminalError)
        this.#status = finish(this.#status, "Errored", cause.message, Date.now());
      else if (!signal.aborted || this.#pass.signal.aborted) throw error;
      // What the steps have done is kept, also if the next pass is to abort the Promotion.
      if (session.progress) await this.#store();
      return { wakeAt: undefined };
    } finally {
      session.interrupt = undefined;
      abort();
    }
  }

  /** Kept in the session at once, so that it survives whatever ends this pass. */
  get #status(): PromotionStatus {
    return this.#session.progress?.status ?? withRefreshHandled(this.#promotion);
  }

  set #status(status: PromotionStatus) {
    this.#update({ status });
  }

  #update(change: Partial<Progress>): void {
    this.#session.progress = { ...this.#session.progress, status: this.#status, ...change };
  }

  /** Resolves to when the Promotion is due again. Throws if it is interrupted. */
  async #runSteps(): Promise<number | undefined> {
    const { context, quota } = this.#ports;
    const { signal, abort } = this.#interruption;
    const { project, usage } = this.#session;
    const workspace = await this.#openWorkspace();
    if (workspace === undefined) return this.#store().then(() => undefined);
    const meter = quota.meter(workspace.dir, project, usage, signal);
    keepMetering(meter, signal).catch(abort);

    const steps = (this.#promotion.spec.steps ?? []) as readonly NamedStep[];
    for (const step of steps.slice(finishedSteps(this.#status).length)) {
      // Steps that need no I/O would otherwise hold the event loop from the first to the last.
      await setImmediate();
      signal.throwIfAborted();
      if (mustStop(await context.cluster.get(Promotion, this.#promotion.metadata)) || !this.#pass.isFresh())
        return this.#rest(workspace).then(() => undefined);
      const wakeAt = await this.#attempt(step, workspace);
      await meter();
      if (wakeAt !== undefined) return this.#rest(workspace).then(() => wakeAt);
      if (step !== steps.at(-1) && this.#isWriteDue(step)) await this.#store();
    }
    this.#status = conclude(this.#status, Date.now());
    // First, since a sweep may remove a Promotion's directory as soon as its end is stored.
    await this.#giveBackClones();
    return this.#store().then(() => undefined);
  }

  /** Resolves to when to run the step again, if it has not finished. */
  async #attempt(step: NamedStep, workspace: Workspace): Promise<number | undefined> {
    const { context } = this.#ports;
    const { signal } = this.#interruption;
    const session = this.#session;
    const attempt: Attempt = {
      step,
      promotion: this.#promotion,
      status: this.#status,
      stage: this.#stage,
      session,
      secrets: session.secrets,
      workspace,
      log: this.#pass.log,
      signal,
    };
    const skipped = unfinishedStep(this.#status) ? undefined : await resultIfSkipped(attempt, context);
    signal.throwIfAborted();
    if (skipped) return void (this.#status = record(this.#status, step, skipped, { now: Date.now() }).status);

    this.#status = begin(this.#status, step, Date.now());
    session.applications = [];
    const deadline = deadlineOf(this.#status, timeoutOf(step, STEPS.get(step.uses)?.timeoutMs));
    const running = runOnce(attempt, deadline, context);
    // The step goes on whatever becomes of this write, so a failure must not lose its result. The next write retries.
    if (await isSlow(running)) await this.#store().catch(() => {});
    const result = await running;
    if (result === undefined) {
      this.#update({ isDamaged: PROGRAM_STEPS.has(step.uses) });
      throw signal.reason;
    }
    const { status, wakeAt } = record(this.#status, step, result, { now: Date.now(), deadline });
    this.#status = status;
    return wakeAt;
  }

  #isWriteDue({ uses }: NamedStep): boolean {
    const { adoptsOutput, runsOnce } = STEPS.get(uses) ?? {};
    if (adoptsOutput || (runsOnce && this.#promptWrites++ < PROMPT_WRITES)) return true;
    return performance.now() - this.#storedAt >= STORE_EVERY_MS;
  }

  /** Undefined if the Promotion has ended, and only that is left to store. */
  async #openWorkspace(): Promise<Workspace | undefined> {
    const { workDirs } = this.#ports;
    const session = this.#session;
    const known = session.progress;
    if (isFinished({ status: this.#status })) return undefined;

    const reopened = await workDirs.reopen(session.uid, finishedSteps(this.#status).length, known?.workspace);
    if (reopened && !known?.isDamaged) {
      this.#update({ workspace: reopened });
      return reopened;
    }

    if (known === undefined || known.workspace) {
      const why = whyLost(known);
      this.#pass.log.info({ why }, "the Promotion starts over from its first step");
      session.progress = { status: startOver(this.#status, why, Date.now()) };
      if (isFinished(session.progress)) return undefined;
      // It is counted before any step can stop the service again.
      await this.#store();
    }
    const workspace = await workDirs.create(session.uid);
    this.#update({
      workspace,
      clones: new BorrowedClones(this.#ports.clones, session.project, session.usage),
    });
    return workspace;
  }

  /** A step that went wrong may have left a clone half written. */
  async #giveBackClones(): Promise<void> {
    const isClean = finishedSteps(this.#status).every(
      ({ status }) => status === "Succeeded" || status === "Skipped",
    );
    if (!isClean) return;
    await this.#session.progress?.clones
      ?.giveBack()
      .catch((error: unknown) => this.#pass.log.warn({ cause: messageOf(error) }, "cannot keep a clone"));
  }

  async #rest(workspace: Workspace): Promise<void> {
    const status = await this.#masked();
    // Masked outputs cannot be used again, so a process that lacks the real ones has to start over.
    if (sameJson(this.#status.state, status.state))
      await this.#ports.workDirs
        .seal(this.#session.uid, workspace, finishedSteps(status).length)
        .catch((error: unknown) =>
          this.#pass.log.warn({ cause: messageOf(error) }, "the Promotion would start over after a restart"),
        );
    await this.#store(status);
  }

  async #store(masked?: PromotionStatus): Promise<void> {
    const status = masked ?? (await this.#masked());
    this.#promotion = await storeProgress(this.#promotion, status, this.#ports.context, this.#pass.signal);
    this.#storedAt = performance.now();
    if (mustStop(this.#promotion)) this.#interruption.abort(new Error("the Promotion has to stop"));
  }

  #masked(): Promise<PromotionStatus> {
    const offload = offloadOf(this.#promotion, this.#ports.context, this.#pass.signal);
    return maskedStatus(this.#status, this.#session.secrets, offload, Date.now());
  }
}

function whyLost(known: Progress | undefined): string {
  if (known === undefined) return "the replica that was running it stopped, or lost its Lease";
  return known.isDamaged ? "the Lease was lost in the middle of a step" : "its working directory is gone";
}

async function isSlow(work: Promise<unknown>): Promise<boolean> {
  const done = childSignal(undefined);
  void work.then(() => done.abort());
  await sleep(SHOW_AFTER_MS, done.signal);
  return !done.signal.aborted;
}
