import { setMaxListeners } from "node:events";
import { jest } from "@jest/globals";
import { abortable, sleep } from "@slipway/async";
import { ApiError } from "@slipway/kube";
import { pino } from "pino";
import { Leases } from "../leases.ts";
import { Ownership } from "../ownership.ts";

export const elapse = (ms: number) => jest.advanceTimersByTimeAsync(ms);

/** How a replica's requests fare: `mute` ones take effect, but get no answer. */
export type Link = "up" | "refused" | "hanging" | "mute";

/** Replicas on a stand-in for the API server's Leases, for fake timers. Each leg of a request takes `delay()` ms. */
export function replicas(delay = () => 5) {
  const leases = new Map();
  let version = 0;

  function store(name, expected, lease?) {
    if (expected !== "any" && leases.get(name)?.metadata.resourceVersion !== expected)
      throw new ApiError(409, {});
    if (lease === undefined) return leases.delete(name);
    return leases.set(name, {
      ...lease,
      metadata: { ...lease.metadata, name, resourceVersion: String(++version) },
    });
  }

  function join(identity: string) {
    const stopping = new AbortController();
    // As the service host does: every `whileOwner` listens to this one signal.
    setMaxListeners(0, stopping.signal);
    const state = { link: "up" as Link, isImpaired: false };

    async function request(effect, { signal, timeoutMs }) {
      const { link } = state;
      const silence = () => sleep(timeoutMs, signal).then(() => Promise.reject(new Error("no answer")));
      if (link === "refused") throw new Error("refused");
      if (link === "hanging") return silence();
      const answer = sleep(delay(), undefined)
        .then(effect)
        .finally(() => sleep(delay(), undefined));
      if (link === "up") return signal ? abortable(answer, signal) : answer;
      answer.catch(() => {});
      return silence();
    }

    const client = {
      list: (_kind, options) => request(() => [...leases.values()], options),
      create: (_kind, lease, options) => request(() => store(lease.metadata.name, undefined, lease), options),
      patch: (_kind, { name }, patch, options) =>
        request(() => store(name, patch.metadata.resourceVersion, patch), options),
      delete: (_kind, { name }, { preconditions }, options) =>
        request(() => leases.has(name) && store(name, preconditions?.resourceVersion ?? "any"), options),
    };
    const ownership = new Ownership(
      new Leases({ client, namespace: "home", group: "test", identity }),
      pino({ level: "silent" }),
      () => state.isImpaired,
    );
    const ended = ownership.run(stopping.signal);
    const stop = () => stopping.abort(new Error("stopped"));
    function kill() {
      state.link = "refused";
      stop();
    }
    return Object.assign(state, { ownership, signal: stopping.signal, ended, stop, kill });
  }

  return { join, leases };
}
