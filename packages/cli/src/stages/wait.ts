// The commands that follow something until it ends, and tell a script by their exit code how it did.
import type {
  Promotion,
  Release,
  WatchPipelineResponse,
  WatchPromotionResponse,
  WatchReleaseRequest,
  WatchReleaseResponse,
} from "@slipway/api/stages";
import { CliError } from "../cli-error.ts";
import { within } from "../deadline.ts";
import { renderContext, showOnce } from "../display.ts";
import { following, LOST, requirePresent, type Snapshot } from "../follow.ts";
import { printOutcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { headline, progressBetween, releaseLine, renderPromotion } from "./promotion.ts";

export const EXIT = { undecided: 1, failed: 2, timedOut: 3, replaced: 4 };

export interface Waiting {
  readonly wait?: boolean;
  readonly waitVerified?: boolean;
  readonly timeout?: number | undefined;
}

export function isWaiting({ wait = false, waitVerified = false, timeout }: Waiting): boolean {
  if (timeout !== undefined && !wait && !waitVerified)
    throw new Error("--timeout needs a flag that waits, such as --wait");
  return wait || waitVerified;
}

/** `work` notes in `at` how far it has come. A timeout stops only the command. */
export async function bounded(
  what: string,
  timeoutMs: number | undefined,
  work: (signal: AbortSignal | undefined, at: (state: string) => void) => Promise<void>,
): Promise<void> {
  let state = "no answer has come";
  // A closed pipe ends the process with this code, and a pipeline must not take that for success.
  process.exitCode = EXIT.undecided;
  await within(
    timeoutMs,
    (signal) => work(signal, (latest) => (state = latest)),
    () => {
      throw new CliError(`timed out waiting for ${what}: ${state}`, { exitCode: EXIT.timedOut });
    },
  );
  process.exitCode = 0;
}

export async function getPromotion(session: Session, name: string, waiting: Waiting): Promise<void> {
  const { stages, namespace: project, format } = session;
  if (!isWaiting(waiting))
    return showOnce(
      requirePresent((await stages.getPromotion({ project, name })).promotion),
      renderPromotion,
      format,
    );
  await bounded(`promotion/${name}`, waiting.timeout, async (signal, at) => {
    const open = (options: object): AsyncIterable<WatchPromotionResponse> =>
      stages.watchPromotion({ project, name }, options);
    const show = progressPrinter(session);
    for await (const snapshot of following(open, ({ promotion }) => promotion, signal)) {
      at(`it is ${snapshot.value.phase}`);
      if (await show(snapshot)) return concludePromotion(session, snapshot.value);
    }
  });
}

/** One after the other, and all of them even if one fails. */
export function awaitReleases(
  session: Session,
  promotions: readonly Promotion[],
  waiting: Waiting,
): Promise<void> {
  const what = promotions.map(({ name }) => `promotion/${name}`).join(", ");
  return bounded(what, waiting.timeout, async (signal, at) => {
    const failures: CliError[] = [];
    for (const { project, stage, name } of promotions) {
      const request = { project, stage, promotion: name, freight: "" };
      await awaitRelease(session, request, {
        untilVerified: waiting.waitVerified ?? false,
        signal,
        at,
      }).catch((error: unknown) => {
        if (!(error instanceof CliError)) throw error;
        failures.push(error);
      });
    }
    if (failures.length === 0) return;
    const exitCode = Math.min(...failures.map((each) => each.exitCode));
    throw new CliError(failures.map(({ message }) => message).join("; "), { exitCode });
  });
}

interface Following {
  readonly untilVerified: boolean;
  readonly signal: AbortSignal | undefined;
  readonly at: (state: string) => void;
}

export async function awaitRelease(
  session: Session,
  request: WatchReleaseRequest,
  { untilVerified, signal, at }: Following,
): Promise<void> {
  const { stages, format } = session;
  const show = progressPrinter(session);
  let last: Release | undefined;
  // After a lost connection it is the same Promotion that is followed, whatever has come since.
  const open = (options: object): AsyncIterable<WatchReleaseResponse> =>
    stages.watchRelease({ ...request, promotion: last?.promotion?.name ?? request.promotion }, options);

  for await (const { value: release, lost } of following(open, (response) => response.release, signal)) {
    const { promotion, verdict, message } = release;
    at(message);
    const hasEnded = promotion === undefined || (await show({ value: promotion, lost }));
    if (promotion && hasEnded && !untilVerified) {
      if (promotion.phase === "Succeeded" && release.hasChecks && verdict !== "Verified")
        warn("the Freight is not verified yet; --wait-verified waits for that too");
      return concludePromotion(session, promotion);
    }
    if (verdict !== "Waiting") return concludeRelease(session, request.stage, release);
    if (format === undefined && hasEnded && message !== last?.message)
      await print(releaseLine(release, renderContext()));
    last = release;
  }
}

/** Prints each step that changes, and resolves to whether the Promotion has ended. */
function progressPrinter({ format }: Session): (snapshot: Snapshot<Promotion>) => Promise<boolean> {
  let before: Promotion | undefined;
  return async ({ value: promotion, lost }) => {
    if (lost) warn(LOST);
    if (before && before.createdAt?.getTime() !== promotion.createdAt?.getTime())
      throw new CliError(`promotion/${promotion.name} was deleted and created again`);
    if (format === undefined)
      for (const line of progressBetween(before, promotion, renderContext())) await print(line);
    before = promotion;
    return !["", "Pending", "Running"].includes(promotion.phase);
  };
}

async function concludePromotion({ format }: Session, promotion: Promotion): Promise<void> {
  const { name, phase, message } = promotion;
  await print(format ? serialised(promotion, format) : headline(promotion, renderContext()));
  if (phase !== "Succeeded")
    throw new CliError(`promotion/${name} ended ${phase}: ${message}`, { exitCode: EXIT.failed });
}

export async function concludeRelease({ format }: Session, stage: string, release: Release): Promise<void> {
  const { verdict, message } = release;
  await print(format ? serialised(release, format) : releaseLine(release, renderContext()));
  if (verdict === "Failed" || verdict === "Replaced")
    throw new CliError(`stage/${stage}: ${message}`, {
      exitCode: verdict === "Failed" ? EXIT.failed : EXIT.replaced,
    });
}

export async function refreshWarehouse(session: Session, name: string, waiting: Waiting): Promise<void> {
  const { stages, namespace: project, format } = session;
  const tokens = new Set<string>();
  async function refresh(): Promise<void> {
    const { outcome, token } = await stages.refresh({ project, kind: "Warehouse", name });
    if (tokens.size === 0) await printOutcome(`warehouse/${name}`, outcome, format);
    tokens.add(token);
  }
  if (!isWaiting(waiting)) return refresh();

  await bounded(`warehouse/${name}`, waiting.timeout, async (signal, at) => {
    const open = (options: object): AsyncIterable<WatchPipelineResponse> =>
      stages.watchPipeline({ project }, options);
    let seen: string | undefined;
    for await (const { value } of following(open, ({ pipeline }) => pipeline, signal)) {
      const warehouse = value.warehouses.find((each) => each.name === name);
      if (warehouse === undefined && seen !== undefined) throw new CliError(`warehouse/${name} was deleted`);
      const { handledRefresh = "", readiness } = warehouse ?? {};
      at("it is still looking");
      if (!tokens.has(handledRefresh)) {
        // Somebody else's request, such as a webhook's, may have taken the place of this one.
        if (handledRefresh !== seen) await refresh();
        seen = handledRefresh;
        continue;
      }
      if (readiness?.ready) return;
      throw new CliError(`warehouse/${name}: ${readiness?.message}`, { exitCode: EXIT.failed });
    }
  });
}
