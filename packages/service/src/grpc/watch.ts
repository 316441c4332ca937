import { isDeepStrictEqual } from "node:util";
import { aborted, childSignal, sleep } from "@slipway/async";

export interface Watched<View> {
  /** Throwing ends the stream. */
  readonly read: () => Promise<View>;
  /** Returns a function that removes the listener. */
  readonly onChange: (listener: () => void) => () => void;
}

/** Changes of staleness and scope notify no listener, and neither does any change while the bus is stale. */
const POLL_MS = 1000;
/** While the bus is stale, each read makes several calls to the API server. */
const MIN_INTERVAL_MS = { fresh: 100, stale: 1000 };

/**
 * Yields the view now, and whenever it differs. Nothing is queued: a reader that falls behind gets the view as
 * it is by the time that it asks again.
 */
export async function* watchView<View extends object>(
  { read, onChange }: Watched<View>,
  signal: AbortSignal,
): AsyncGenerator<View> {
  let sent: View | undefined;
  while (!signal.aborted) {
    // Subscribes before reading, so that a change during the read is not missed.
    const due = childSignal(signal, POLL_MS);
    const unsubscribe = onChange(() => due.abort());
    try {
      const view = await read();
      if (!isDeepStrictEqual(view, sent)) yield view;
      sent = view;
      await Promise.all([
        aborted(due.signal),
        sleep(MIN_INTERVAL_MS["stale" in view && view.stale ? "stale" : "fresh"], signal),
      ]);
    } finally {
      unsubscribe();
      due.abort();
    }
  }
}
