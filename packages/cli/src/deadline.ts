import { abortable, childSignal } from "@slipway/async";
import { LONGEST_TIMER_MS } from "./options.ts";

/**
 * Bounds a whole command, finding the gateway included. When the time is up, `onTimeout` decides how the command ends,
 * whatever `work` is waiting for. Without a timeout, or with 0, `work` gets no signal.
 */
export async function within(
  timeoutMs: number | undefined,
  work: (signal: AbortSignal | undefined) => Promise<void>,
  onTimeout: () => void,
): Promise<void> {
  if (!timeoutMs) return work(undefined);
  const { signal, abort } = childSignal(undefined, Math.min(Math.ceil(timeoutMs), LONGEST_TIMER_MS));
  try {
    await abortable(work(signal), signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    onTimeout();
  } finally {
    abort();
  }
}
