// Gives each dry run its place, its directory and its limits.
import { join } from "node:path";
import { childSignal, FairQueue, messageOf } from "@slipway/async";
import type { StagesContext } from "../../context.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { DiskQuota, keepMetering } from "./disk-quota.ts";
import { type DryRunProgress, type DryRunRequest, Rehearsal } from "./rehearsal.ts";
import { WorkDirs } from "./work-dirs.ts";

const MAX_MINUTES = 10;
const MAX_MS = MAX_MINUTES * 60_000;

export class DryRuns {
  readonly #context: StagesContext;
  readonly #workDirs: WorkDirs;
  /** Apart from those of real Promotions, which must never wait for a dry run. */
  readonly #places = new FairQueue({ concurrency: 4, perTenant: 1 });

  constructor(context: StagesContext) {
    this.#context = context;
    this.#workDirs = new WorkDirs(join(context.settings.workDir, "dry-runs"));
  }

  async *run(request: DryRunRequest, cancelled: AbortSignal): AsyncGenerator<DryRunProgress> {
    const { signal, abort } = childSignal(cancelled, MAX_MS);
    const rehearsal = new Rehearsal(request, this.#context, signal);
    const { uid, project, usage } = rehearsal.session;
    let leave = (): void => {};
    let result: Omit<DryRunProgress, "promotion"> = {};
    try {
      await rehearsal.admit();
      leave = await this.#places.enter(project, signal);
      await this.#removeAbandoned();
      const workspace = await this.#workDirs.create(uid);
      const quota = new DiskQuota(this.#context.settings.maxRepositoryMib, () => [usage]);
      keepMetering(quota.meter(workspace.dir, project, usage, signal), signal).catch(abort);
      result = yield* rehearsal.runSteps(workspace);
    } catch (error) {
      cancelled.throwIfAborted();
      const isLate = signal.aborted && !(signal.reason instanceof TerminalError);
      const cause: unknown = signal.aborted ? signal.reason : error;
      rehearsal.fail(isLate ? `a dry run may take ${MAX_MINUTES} minutes` : messageOf(cause));
    } finally {
      abort();
      leave();
      await this.#workDirs.remove(uid);
    }
    yield { ...result, promotion: await rehearsal.shown(cancelled) };
  }

  /** A service that was killed leaves its directory behind. */
  async #removeAbandoned(): Promise<void> {
    for (const uid of await this.#workDirs.list())
      if (Number.parseInt(uid) < Date.now() - 2 * MAX_MS) await this.#workDirs.remove(uid);
  }
}
