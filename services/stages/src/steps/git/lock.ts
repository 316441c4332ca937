import { once } from "node:events";

const lastWaiters = new Map<string, Promise<unknown>>();

/** A first-come, first-served mutex for each key. A waiter whose signal aborts stops waiting. */
export async function withLock<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const ahead = lastWaiters.get(key);
  const mine = settledOrAborted(ahead, signal).then(work);
  const all = Promise.allSettled([ahead, mine]).then(() => {
    if (lastWaiters.get(key) === all) lastWaiters.delete(key);
  });
  lastWaiters.set(key, all);
  return mine;
}

export function isLocked(key: string): boolean {
  return lastWaiters.has(key);
}

async function settledOrAborted(ahead: Promise<unknown> | undefined, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  if (ahead === undefined) return;
  const listening = new AbortController();
  await Promise.race([ahead, once(signal, "abort", { signal: listening.signal })]);
  listening.abort();
  signal.throwIfAborted();
}
