import { setTimeout as sleep } from "node:timers/promises";
import { ClientError, Status } from "nice-grpc";
import { warn } from "./terminal/output.ts";
import { printable } from "./terminal/text.ts";

export interface Snapshot<T> {
  readonly value: T;
  /** The connection has dropped, and `value` is how it was last seen. */
  readonly lost: boolean;
  /** What to say of that, where more is known than `LOST` says. */
  readonly outage?: { readonly text: string; readonly isExpected: boolean };
}

export const LOST = "the connection was lost; reconnecting";

/** Tells the user of a lost connection, on standard error. */
export function reportLoss({ outage }: Snapshot<unknown>): void {
  if (outage?.isExpected) console.error(outage.text);
  else warn(outage?.text ?? LOST);
}

/** The ways in which a stream ends when a process along it restarts. */
const INTERRUPTIONS = new Set<Status | undefined>([
  Status.UNAVAILABLE,
  Status.CANCELLED,
  Status.INTERNAL,
  Status.DEADLINE_EXCEEDED,
]);
const RECONNECT_MS = 500;
const POLL_MS = 1000;
/** A stream ends when its token expires. These tries outlast the 5 s for which the kubeconfig's old token is reused. */
const TRIES_FOR_NEW_TOKEN = 14;

/**
 * Follows a stream across restarts and renewed tokens. An error before the first response probably means a wrong
 * address, so it is thrown, unless the user has said how long to wait: `deadline` aborts then. A caller that has
 * just had an answer from that address gives `assumed`, which counts as the last value seen.
 */
export async function* following<Response, T>(
  open: (options: { signal?: AbortSignal }) => AsyncIterable<Response>,
  valueOf: (response: Response) => T | undefined,
  deadline?: AbortSignal,
  assumed?: T,
): AsyncGenerator<Snapshot<T>> {
  const options = deadline ? { signal: deadline } : {};
  let last: Snapshot<T> | undefined = assumed === undefined ? undefined : { value: assumed, lost: false };
  let rejections = 0;
  for (let attempt = 1; ; attempt++) {
    try {
      for await (const response of open(options)) {
        rejections = 0;
        last = { value: requirePresent(valueOf(response)), lost: false };
        yield last;
      }
    } catch (error) {
      const { code, details } = failureOf(error);
      const mayBeRenewed = code === Status.UNAUTHENTICATED && rejections++ < TRIES_FOR_NEW_TOKEN;
      const mayRecover = last
        ? mayBeRenewed || INTERRUPTIONS.has(code)
        : deadline && (code === Status.UNAVAILABLE || code === Status.DEADLINE_EXCEEDED);
      if (!mayRecover) throw error;
      if (last === undefined && attempt === 1)
        warn(`no answer yet (${printable(details)}); trying until the timeout`);
    }
    deadline?.throwIfAborted();
    if (last?.lost === false) {
      last = { ...last, lost: true };
      yield last;
    }
    await sleep(RECONNECT_MS, undefined, options);
  }
}

/** A stream of the API server's objects, for `following`. It sends what `read` gives whenever that has changed. */
export async function* polling<T>(read: () => Promise<T>, signal?: AbortSignal): AsyncGenerator<T> {
  for (let last: string | undefined; ; await sleep(POLL_MS, undefined, signal && { signal })) {
    const value = await read();
    if (JSON.stringify(value) !== last) yield value;
    last = JSON.stringify(value);
  }
}

/** The Kubernetes client's errors are told by name, since loading it would slow every command. */
function failureOf(error: unknown): { code?: Status; details: string } {
  if (error instanceof ClientError) return error;
  const { name, message = "", status = 0 } = error as Partial<Error> & { status?: number };
  const isOutage = name === "UnreachableError" || (name === "ApiError" && (status >= 500 || status === 429));
  return { ...(isOutage && { code: Status.UNAVAILABLE }), details: message };
}

export function requirePresent<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("the gateway's answer was empty");
  return value;
}
