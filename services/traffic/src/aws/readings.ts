// Asks AWS in the background and remembers its answers, so that no route ever waits for a call.
import { abortable, childSignal, type FairQueue } from "@slipway/async";
import type { Reading } from "@slipway/routers";

/** How soon a question is asked again. The longer wait after a failure is a back-off from throttling. */
const REPEAT_MS = { answered: 4000, failed: 10_000 };
/** A call that takes longer counts as failed until it ends, so that an abort can go on without it. */
const SLOW_MS = 5000;
const TIMEOUT_MS = 30_000;
const FORGET_MS = 120_000;

export interface ReadingPorts {
  readonly queue: FairQueue;
  readonly signal: AbortSignal;
  readonly now: () => number;
  readonly onError: (namespace: string, error: unknown) => void;
}

interface Entry<T> {
  /** When the call that is queued or running was asked for. */
  askingSince?: number | undefined;
  last?: Pick<Reading<T>, "answer" | "error"> & { readonly startedAt: number; readonly endedAt: number };
}

export class Readings<Query, T> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #ask: (query: Query, signal: AbortSignal) => Promise<T>;
  readonly #ports: ReadingPorts;

  constructor(ask: (query: Query, signal: AbortSignal) => Promise<T>, ports: ReadingPorts) {
    this.#ask = ask;
    this.#ports = ports;
  }

  /** An answer counts only if its call started at or after `since`. */
  read(namespace: string, query: Query, since: number): Reading<T> {
    const now = this.#ports.now();
    const key = JSON.stringify([namespace, query]);
    const entry = this.#entries.get(key) ?? {};
    this.#entries.set(key, entry);

    const { last } = entry;
    const answer = last && last.startedAt >= since ? last.answer : undefined;
    const restMs = last?.error ? REPEAT_MS.failed : answer ? REPEAT_MS.answered : 0;
    // Another replica's clock may be ahead, and an answer from before `since` would be of no use.
    if (entry.askingSince === undefined && now >= since && now >= (last?.endedAt ?? 0) + restMs)
      void this.#refresh(key, entry, namespace, query);

    const isSlow = now >= (entry.askingSince ?? Infinity) + SLOW_MS;
    if (isSlow) return { error: last?.error ?? "it is slow to answer", isAsking: false };
    return { answer, error: last?.error, isAsking: entry.askingSince !== undefined };
  }

  async #refresh(key: string, entry: Entry<T>, namespace: string, query: Query): Promise<void> {
    const { queue, now, onError } = this.#ports;
    const startedAt = now();
    entry.askingSince = startedAt;
    const { signal, abort } = childSignal(this.#ports.signal, TIMEOUT_MS);
    // The SDK's search for credentials takes no signal.
    const outcome = await queue
      .run(namespace, () => abortable(this.#ask(query, signal), signal), signal)
      .then((value) => ({ answer: { value } }))
      .catch((error: unknown) => {
        onError(namespace, error);
        return {
          error: signal.aborted
            ? "it did not answer"
            : `${codeOf(error)}; the traffic service's log has more`,
        };
      });
    abort();
    const last = { ...outcome, startedAt, endedAt: now() };
    Object.assign(entry, { last, askingSince: undefined });
    setTimeout(
      () => entry.last === last && entry.askingSince === undefined && this.#entries.delete(key),
      FORGET_MS,
    ).unref();
  }
}

/** AWS's messages name the account and the role, which are not for tenants. */
function codeOf(error: unknown): string {
  const { name = "Error", code = name } = (error ?? {}) as { name?: string; code?: string };
  return code;
}
