import { messageOf } from "@slipway/async";
import { ClientError, Status } from "nice-grpc";

/** An error that fails a pass, and is shown to the Rollout's owner in an Event and by `why`. */
export class ReportedError extends Error {
  override readonly name = "ReportedError";
  readonly reason: "ReconciliationError" | "TrafficRoutingError";

  constructor(reason: ReportedError["reason"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

/** Wraps an error of the Route call. */
export function routingError(cause: unknown): ReportedError {
  const message =
    cause instanceof ClientError ? `the traffic service failed: ${cause.details}` : messageOf(cause);
  return new ReportedError("TrafficRoutingError", message, { cause });
}

export function hasCode(error: unknown, code: Status): error is ClientError {
  return error instanceof ClientError && error.code === code;
}

/** The last reported error of each Rollout, until a pass over it succeeds. */
export class RecentErrors {
  readonly #byKey = new Map<string, ReportedError>();

  /** Returns whether the error differs from the last one, so that a retry which fails the same way adds no Event. */
  set(key: string, error: ReportedError): boolean {
    const last = this.#byKey.get(key);
    this.#byKey.set(key, error);
    return last === undefined || identityOf(last) !== identityOf(error);
  }

  messageOf(key: string): string | undefined {
    return this.#byKey.get(key)?.message;
  }

  clear(key: string): void {
    this.#byKey.delete(key);
  }
}

/** The message of an outage changes from one attempt to the next, so it is left out. */
function identityOf({ reason, message, cause }: ReportedError): string {
  return hasCode(cause, Status.UNAVAILABLE) ? reason : message;
}
