import { isRetryableStatus } from "@slipway/http";
import { ApiError, UnreachableError } from "@slipway/kube";

/** Whether a failed call to the API server says nothing about the object asked for, and may work next time. */
export function isTransient(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  return error instanceof ApiError && (error.status === 401 || isRetryableStatus(error.status));
}
