import type { Right, Rules } from "@slipway/api/rule";
import { childSignal, sleep } from "@slipway/async";
import { type CallContext, ServerError, type ServerMiddleware, Status } from "nice-grpc";
import type { Logger } from "pino";
import type { Authority, Caller } from "./authority.ts";
import { exhausted, QUOTAS, RateLimiter, Streams } from "./quotas.ts";

export interface Authenticated {
  readonly caller: Caller;
  /** For a right beyond the method's entry in the table, which depends on what the handler reads. Throws without it. */
  readonly authorize: (right: Right) => Promise<void>;
}

/** Most of these checks are answered by the cache of reviews. */
const RECHECK_MS = 1000;

/** Authenticates and authorises each call, and enforces quotas. Slipway's own services have no quotas. */
export function admitting(
  authority: Authority,
  log: Logger,
): (rules: Rules) => ServerMiddleware<Authenticated> {
  const [rejectedTokens, calls] = [new RateLimiter(QUOTAS.rejectedTokens), new RateLimiter(QUOTAS.calls)];
  const streams = new Streams();

  async function callerOf({ metadata, peer }: CallContext): Promise<Caller> {
    const address = peer.replace(/:\d+$/, "");
    if (!rejectedTokens.hasAny(address) && !authority.knows(metadata))
      throw exhausted("too many tokens from this address have been refused; wait a moment");
    return authority.authenticate(metadata).catch((error: unknown) => {
      if (error instanceof ServerError && error.code === Status.UNAUTHENTICATED)
        rejectedTokens.spend(address);
      throw error;
    });
  }

  function spendCall(username: string): void {
    if (!calls.hasAny(username))
      throw exhausted(`user "${username}" makes more than ${QUOTAS.calls.perSecond} calls a second`);
    calls.spend(username);
  }

  return (rules) =>
    async function* (call, context) {
      const caller = await callerOf(context);
      const hasQuotas = caller.service === undefined;
      if (hasQuotas) spendCall(caller.impersonator ?? caller.user.username);
      const { user, impersonator } = caller;
      if (impersonator !== undefined)
        log.info({ method: call.method.path, user: user.username, impersonator }, "a call is impersonated");
      const requirement = rules(call.method.path)(call.request);
      await authority.require(caller, requirement);

      const admitted = {
        ...context,
        caller,
        authorize: (right: Right) => authority.authorize(caller, right),
      };
      if (!call.responseStream) return yield* call.next(call.request, admitted);

      // The gateway rechecks a forwarded user's token itself. Its own token rotates hourly, which must not end the
      // stream.
      const recheck = async (): Promise<void> =>
        authority.require(
          caller.isForwarded ? caller : await authority.authenticate(context.metadata),
          requirement,
        );
      const open = (parent: AbortSignal): ReturnType<typeof call.next> =>
        whileAllowed(recheck, parent, (signal) => call.next(call.request, { ...admitted, signal }));
      return yield* hasQuotas
        ? streams.admit(caller.user.username, context.signal, open)
        : open(context.signal);
    };
}

/** Passes a stream on until `check` throws, and then ends it with that error, even if it has nothing to send. */
async function* whileAllowed<T>(
  check: () => Promise<void>,
  parent: AbortSignal,
  open: (signal: AbortSignal) => AsyncGenerator<T, unknown>,
): AsyncGenerator<T, void> {
  const { signal, abort } = childSignal(parent);
  async function keepChecking(): Promise<void> {
    for (await sleep(RECHECK_MS, signal); !signal.aborted; await sleep(RECHECK_MS, signal)) await check();
  }
  const denial = new AbortController();
  keepChecking().catch((error: unknown) => {
    denial.abort(error);
    abort(error);
  });
  try {
    for await (const message of open(signal)) {
      if (denial.signal.aborted) break;
      yield message;
    }
  } catch (error) {
    if (!denial.signal.aborted) throw error;
  } finally {
    abort();
  }
  denial.signal.throwIfAborted();
}
