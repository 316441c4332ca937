export interface StatusCause {
  readonly field?: string;
  readonly message?: string;
}

/** The API server rejected the request. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;
  /** The machine-readable reason, such as `AlreadyExists`. Empty when the reply was not a Status. */
  readonly reason: string;
  readonly causes: readonly StatusCause[];
  /** How long a 429 asked to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(status: number, body: unknown, retryAfterMs?: number) {
    const { message, reason, details } = (typeof body === "object" && body !== null ? body : {}) as {
      message?: string;
      reason?: string;
      details?: { causes?: StatusCause[] };
    };
    super(message ?? `the API server answered ${status}`);
    this.status = status;
    this.reason = reason ?? "";
    this.causes = details?.causes ?? [];
    this.retryAfterMs = retryAfterMs;
  }
}

/** No answer came, so a write may or may not have happened. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

/** For `catch`: turns a 404 into undefined, and rethrows any other error. */
export function unlessNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
  return undefined;
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof ApiError && error.reason === "AlreadyExists";
}

/** A write lost a race: the object changed, appeared or went away since it was read. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409;
}

/** Sending the same write again will not help: it is invalid, forbidden or too large. */
export function isRefusedForGood(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  // The API server passes on etcd's refusal of a large object as an internal error, with no reason.
  const isTooLarge = /etcdserver: request is too large|message larger than max/.test(error.message);
  return [400, 403, 413, 422].includes(error.status) || (error.status === 500 && isTooLarge);
}
