import { messageOf } from "@slipway/async";
import {
  Application,
  Freight,
  isDeleting,
  keyOf,
  type Kind,
  namespaceOf,
  Promotion,
  refOf,
  Stage,
  timestamp,
} from "@slipway/resources";
import type { ControllerPass, Reconciled } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { isControlFlow } from "../stages/observed.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { abortRequestOf } from "./abort.ts";
import { collectionFor, referenceTo } from "./admission.ts";
import { admit, readTarget } from "./admit.ts";
import { finish } from "./status.ts";
import { isFinished } from "./phase.ts";
import { Run } from "./run.ts";
import { Session } from "./session.ts";
import { storeStatus, withRefreshHandled } from "./store.ts";
import { WorkDirs } from "./work-dirs.ts";

export const OBSERVED_KINDS: readonly Kind[] = [Promotion, Stage, Freight, Application];

export class Reconciler {
  /** By the Promotion's key. */
  readonly sessions = new Map<string, Session>();
  readonly #context: StagesContext;
  readonly #workDirs: WorkDirs;

  constructor(context: StagesContext) {
    this.#context = context;
    this.#workDirs = new WorkDirs(context.settings.workDir);
  }

  async reconcile(key: string, pass: ControllerPass): Promise<Reconciled> {
    const promotion = await this.#context.cluster.get(Promotion, refOf(key));
    const isLive = promotion !== undefined && !isFinished(promotion) && !isDeleting(promotion);
    const session = this.sessions.get(key);
    if (session && (!isLive || session.uid !== promotion.metadata.uid)) {
      await this.#workDirs.remove(session.uid);
      this.sessions.delete(key);
    } else if (session && session.term !== pass.signal) {
      this.sessions.delete(key);
    }
    if (!isLive) return {};

    try {
      return await this.#progress(promotion, pass);
    } catch (error) {
      if (!(error instanceof TerminalError)) throw error;
      await storeStatus(
        promotion,
        finish(withRefreshHandled(promotion), "Errored", error.message, Date.now()),
        this.#context,
        pass.signal,
      );
      return {};
    }
  }

  /** Its files are left to the next sweep: the Promotion may come back, and be using them anew. */
  forget(key: string): void {
    this.sessions.delete(key);
  }

  /** Removes the directories of Promotions that ended, or were deleted, while this process was not their owner. */
  async sweep(): Promise<void> {
    const { client, log } = this.#context;
    try {
      const uids = await this.#workDirs.list();
      if (uids.length === 0) return;
      const running = (await client.list(Promotion)).filter((promotion) => !isFinished(promotion));
      const kept = new Set(running.map(({ metadata }) => metadata.uid));
      for (const uid of uids) if (!kept.has(uid)) await this.#workDirs.remove(uid);
    } catch (error) {
      log.warn({ cause: messageOf(error) }, "cannot remove the files of earlier Promotions");
    }
  }

  async #progress(promotion: Promotion, pass: ControllerPass): Promise<Reconciled> {
    const context = this.#context;
    const stage = await context.cluster.get(Stage, {
      namespace: namespaceOf(promotion),
      name: promotion.spec.stage,
    });
    if (!isInShard(stage ?? promotion, context.scope)) return {};

    const status = withRefreshHandled(promotion);
    const abort = abortRequestOf(promotion);
    if (abort) {
      const message = `Promotion terminated by ${abort.actor || "user request"}`;
      await storeStatus(promotion, finish(status, "Aborted", message, Date.now()), context, pass.signal);
      await this.#workDirs.remove(promotion.metadata.uid);
    } else if (!this.#mayAdvance()) {
      return {};
    } else if (!status.phase) {
      await admit(promotion, context, pass.signal);
    } else if (stage && isControlFlow(stage) && (await this.#isStillControlFlow(stage))) {
      throw new TerminalError(`Stage ${stage.metadata.name} no longer has steps, and so takes no Promotions`);
    } else if (stage && !isTurnOf(promotion, stage)) {
      await storeStatus(promotion, status, context, pass.signal);
    } else if (status.phase === "Pending") {
      await this.#start(promotion, pass);
    } else {
      return this.#resume(promotion, stage, pass);
    }
    return {};
  }

  /** Its write is guarded, so it succeeds only if the Promotion is live as it was read. That write wakes the first step. */
  async #start(promotion: Promotion, { signal }: ControllerPass): Promise<void> {
    const { stage, freight } = await readTarget(promotion, this.#context);
    if (!isTurnOf(promotion, stage)) return;
    const status = {
      ...withRefreshHandled(promotion),
      phase: "Running",
      startedAt: timestamp(Date.now()),
      currentStep: 0,
      freight: referenceTo(freight),
      freightCollection: collectionFor(stage, freight),
    };
    await storeStatus(promotion, status, this.#context, signal);
    this.sessions.set(keyOf(promotion.metadata), new Session(promotion, signal));
  }

  async #resume(promotion: Promotion, stage: Stage | undefined, pass: ControllerPass): Promise<Reconciled> {
    const { metadata, spec, status } = promotion;
    const { cluster } = this.#context;
    const session = this.sessions.get(keyOf(metadata));
    if (session === undefined || stage === undefined) {
      // The last owner's writes may not be in the cache yet.
      const [, liveStage] = await Promise.all([
        cluster.refresh(Promotion, metadata),
        cluster.refresh(Stage, { namespace: metadata.namespace, name: spec.stage }),
      ]);
      if (liveStage === undefined) throw new TerminalError(`Stage ${spec.stage} does not exist`);
      this.sessions.set(keyOf(metadata), session ?? new Session(promotion, pass.signal));
      return { wakeAt: Date.now() };
    }

    const isRefreshed = withRefreshHandled(promotion).lastHandledRefresh !== status?.lastHandledRefresh;
    if (Date.now() < session.dueAt && !session.applicationChanged && !isRefreshed)
      return { wakeAt: session.dueAt };
    const mayAdvance = (): boolean => this.#mayAdvance();
    return new Run(
      promotion,
      { stage, session, workDirs: this.#workDirs, context: this.#context, mayAdvance },
      pass,
    ).advance();
  }

  /** The Promotion was admitted on a live copy, which may be newer than the cached one. */
  async #isStillControlFlow({ metadata }: Stage): Promise<boolean> {
    const live = await this.#context.cluster.refresh(Stage, metadata);
    return live !== undefined && isControlFlow(live);
  }

  #mayAdvance(): boolean {
    return this.#context.cluster.isFresh(OBSERVED_KINDS);
  }
}

function isTurnOf({ metadata }: Promotion, { status }: Stage): boolean {
  return status?.currentPromotion?.name === metadata.name;
}
