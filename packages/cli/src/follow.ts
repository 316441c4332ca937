import { setTimeout as sleep } from "node:timers/promises";
import { ClientError, Status } from "nice-grpc";

export interface Snapshot<T> {
  readonly value: T;
  /** The connection has dropped, and `value` is how it was last seen. */
  readonly lost: boolean;
}

export const LOST = "the connection was lost; reconnecting";

/** The ways in which a stream ends when a process along it restarts. */
const INTERRUPTIONS = new Set([
  Status.UNAVAILABLE,
  Status.CANCELLED,
  Status.INTERNAL,
  Status.DEADLINE_EXCEEDED,
]);
const RECONNECT_MS = 500;
/** A stream ends when its token expires. These tries outlast the 5 s for which the kubeconfig's old token is reused. */
const TRIES_FOR_NEW_TOKEN = 14;

/**
 * Follows a stream across restarts and renewed tokens. An error before the first response is thrown, since it probably
 * means a wrong address.
 */
export async function* following<Response, T>(
  open: (options: { signal?: AbortSignal }) => AsyncIterable<Response>,
  valueOf: (response: Response) => T | undefined,
  signal?: AbortSignal,
): AsyncGenerator<Snapshot<T>> {
  const options = signal ? { signal } : {};
  let last: Snapshot<T> | undefined;
  let rejections = 0;
  for (;;) {
    try {
      for await (const response of open(options)) {
        rejections = 0;
        last = { value: requirePresent(valueOf(response)), lost: false };
        yield last;
      }
    } catch (error) {
      if (last === undefined || !(error instanceof ClientError)) throw error;
      const mayBeRenewed = error.code === Status.UNAUTHENTICATED && rejections++ < TRIES_FOR_NEW_TOKEN;
      if (!mayBeRenewed && !INTERRUPTIONS.has(error.code)) throw error;
    }
    if (last?.lost === false) {
      last = { ...last, lost: true };
      yield last;
    }
    await sleep(RECONNECT_MS, undefined, options);
  }
}

export function requirePresent<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("the gateway's answer was empty");
  return value;
}
