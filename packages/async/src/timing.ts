export interface BackoffPolicy {
  readonly firstMs: number;
  readonly maxMs: number;
}

/** The wait after `failures` failures in a row. It doubles each time, with up to 25% of jitter taken off. */
export function backoff({ firstMs, maxMs }: BackoffPolicy, failures: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 4);
}

/** Waits, and returns early without an error when the signal aborts. */
export function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const timer = setTimeout(finish, ms);
    signal?.addEventListener("abort", finish);

    function finish(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", finish);
      resolve();
    }
  });
}

/** Stops waiting for work that cannot itself be cancelled: rejects with the signal's reason when that aborts first. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) giveUp();
    else signal.addEventListener("abort", giveUp);
    work.finally(() => signal.removeEventListener("abort", giveUp)).then(resolve, reject);
  });
}

export interface ChildSignal {
  readonly signal: AbortSignal;
  /** Aborts only the child, and removes its listener from the parent. Always call it when done. */
  readonly abort: (reason?: unknown) => void;
}

/**
 * A signal that aborts with its parent, or after a time. `AbortSignal.any` would do, but on Node 20
 * each call leaks into a long-lived parent, and a timeout among its sources can be collected unfired.
 */
export function childSignal(parent: AbortSignal | undefined, timeoutMs?: number): ChildSignal {
  const controller = new AbortController();
  const follow = (): void => abort(parent?.reason);
  const timer =
    timeoutMs === undefined
      ? undefined
      : setTimeout(() => abort(new Error(`no answer within ${timeoutMs} ms`)), timeoutMs);

  function abort(reason: unknown = "finished"): void {
    clearTimeout(timer);
    parent?.removeEventListener("abort", follow);
    controller.abort(reason);
  }

  if (parent?.aborted) follow();
  else parent?.addEventListener("abort", follow);
  return { signal: controller.signal, abort };
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve(), { once: true }),
  );
}
