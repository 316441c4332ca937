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
export { ReplyTooLargeError, SendError } from "./send-error.ts";
export { type HttpBody, type HttpReply, type HttpRequest, send } from "./send.ts";
