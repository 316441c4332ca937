export {
  checkedAddresses,
  checkHost,
  checkLiteralHost,
  defaultGuard,
  guardedLookup,
  portOf,
} from "./address-guard.ts";
export { basicAuthorization, credentialsIn } from "./authorization.ts";
export { headOf, MASK, SecretMasker } from "./masker.ts";
export { isRetryableStatus, quotaHeader, RateLimitedError, retryAfterMs } from "./rate-limit.ts";
export { isLoopbackUrl, resolveLocation } from "./redirect.ts";
export { SendError } from "./send-error.ts";
export { type HttpReply, type HttpRequest, send } from "./send.ts";
