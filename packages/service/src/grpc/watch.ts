import { isDeepStrictEqual } from "node:util";
import { aborted, childSignal, sleep } from "@slipway/async";

export interface Watched<View> {
  /** Throwing ends the stream. */
  readonly look: () => Promise<View>;
  /** Returns a function that removes the listener. */
  readonly onChange: (listener: () => void) => () => void;
}

/** Staleness and scope announce nothing, and neither does any change while the bus is stale. */
const LOOK_AGAIN_MS = 1000;
/** The least time between two looks. While the bus is stale, each one is several calls to the API server. */
const REST_MS = { fresh: 100, stale: 1000 };

/**
 * Yields the view now, and whenever it differs. Nothing is queued: a reader that falls behind gets the view as
 * it is by the time that it asks again.
 */
export async function* watchView<View extends object>(
  { look, onChange }: Watched<View>,
  signal: AbortSignal,
): AsyncGenerator<View> {
  let sent: View | undefined;
  while (!signal.aborted) {
    // Armed before looking, so that a change during the look is not missed.
    const due = childSignal(signal, LOOK_AGAIN_MS);
    const unsubscribe = onChange(() => due.abort());
    try {
      const view = await look();
      if (!isDeepStrictEqual(view, sent)) yield view;
      sent = view;
      await Promise.all([
        aborted(due.signal),
        sleep(REST_MS["stale" in view && view.stale ? "stale" : "fresh"], signal),
      ]);
    } finally {
      unsubscribe();
      due.abort();
    }
  }
}
