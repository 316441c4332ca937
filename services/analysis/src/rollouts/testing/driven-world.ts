// The simulated cluster with the real Rollout reconciler and the real driver on top of it.
import { ApiError } from "@slipway/kube";
import { isMemberOf, Pod, selects } from "@slipway/resources";
import { drive } from "@slipway/runtime";
import { ClientError, Status } from "nice-grpc";
import { inlineWorkers } from "@slipway/workers/testing";
import { Metrics } from "@slipway/service/metrics";
import { TASKS } from "../../tasks.ts";
import { RecentErrors, ReportedError } from "../errors.ts";
import { rolloutReconciler } from "../index.ts";
import { World } from "./world.ts";

/** The process dies instead of making a write. */
export class Crash extends Error {}

export const trafficError = (code, details = "") => new ClientError("/Route", code, details);

const log = { info() {}, debug() {} };
const { signal } = new AbortController();

export class DrivenWorld extends World {
  errors = new RecentErrors();
  /** Whether to follow the replica's rate limit for progress writes, which runs on the real clock. */
  limitsProgressWrites = false;
  /** What the API server answers an eviction with, if it refuses. */
  evictionError: ApiError | undefined;
  workers = inlineWorkers(TASKS);
  #writesLeft = Infinity;
  #plans = new Map();
  /** A broken invariant inside the router, which the reconciler would take for an outage. */
  #thrownInRouter;

  live = {
    get: async ({ kind }, { name }) =>
      kind === "AnalysisTemplate" ? this.templates.namespaced.get(name) : this.get(kind, name),
    list: async (kind, { where, selector, filter = () => true } = {}) => {
      if (kind === Pod) this.podLists++;
      return this.all(kind.kind)
        .filter((object) => isMemberOf(kind, object))
        .filter(filter)
        .filter((object) => !where || where.index(object).some((value) => where.values.includes(value)))
        .filter(({ metadata }) => !selector || selects(selector, metadata.labels));
    },
  };

  cluster = {
    ...this.live,
    live: this.live,
    refresh: this.live.get,
    peekAt: ({ kind }, { name }) => this.get(kind, name),
    isFresh: () => this.fresh,
    invalidate() {},
    create: async (kind, draft) => {
      if (this.get(kind.kind, draft.metadata.name)) throw new ApiError(409, { reason: "AlreadyExists" });
      this.#write({ verb: "create", kind, draft });
    },
    patch: async (kind, object, patch) => {
      this.#write({ verb: "patch", kind, object, patch });
      return this.get(kind.kind, object.metadata.name);
    },
    delete: async (kind, object) => this.#write({ verb: "delete", kind, object }),
  };

  #context = {
    cluster: this.cluster,
    client: {
      call: async ({ body }) => {
        if (this.evictionError) throw this.evictionError;
        this.#write({ verb: "evict", pod: body });
      },
    },
    events: { record: (_rollout, event) => this.events.push(event) },
    scope: { handles: () => true },
    ownership: { owns: () => true },
    metrics: new Metrics(),
    backlog: { isBehind: () => false },
    workers: this.workers,
  };

  #reconciler = rolloutReconciler(this.#context, (...call) => this.#callRouter(...call), this.errors);

  /** One pass, which rejects as the driver does. */
  reconcile({ justGained = false, maxWrites = Infinity } = {}) {
    this.#writesLeft = maxWrites;
    const plan = (observed) => (this.lastPlan = this.#plan(observed));
    const observe = async (pass) => ({ ...(await this.#reconciler.observe(pass)), version: this.version });
    return drive(
      { ...this.#reconciler, observe, plan },
      { key: "ns/web", signal, log, justGained },
      this.#context,
    );
  }

  /** One pass, which may die after `maxWrites` or fail for want of the traffic service. Returns how many writes it made. */
  async drive(maxWrites = Infinity) {
    const made = this.writes.length;
    await this.reconcile({ maxWrites }).catch((error) => {
      const isOutage = error instanceof ReportedError && error.reason === "TrafficRoutingError";
      if (!isOutage && !(error instanceof Crash)) throw error;
    });
    if (this.#thrownInRouter) throw this.#thrownInRouter;
    return this.writes.length - made;
  }

  /** As `settle`, with driven passes. */
  async rest(ready = true) {
    for (const _round of this.roundsUntilSettled(ready)) await this.drive();
    return this;
  }

  /** The planner is pure and takes most of the time, so a state that has been planned is not planned again. */
  #plan(observed) {
    const deferProgressWrites = this.limitsProgressWrites && observed.deferProgressWrites;
    const plan = () => this.#reconciler.plan({ ...observed, deferProgressWrites }, this.now);
    const { fresh, route, rejections, evictionRejections, routeRejection } = observed;
    if (rejections.length + evictionRejections.length > 0 || routeRejection || route?.error) return plan();
    // Route can change a Service after the observation, so the version is the one that was observed.
    const key = JSON.stringify([
      observed.version,
      observed.rollout.status?.abort,
      this.now,
      fresh,
      route,
      observed.pods?.map(({ metadata }) => metadata.resourceVersion),
      deferProgressWrites,
    ]);
    if (!this.#plans.has(key)) this.#plans.set(key, plan());
    return this.#plans.get(key);
  }

  async #callRouter(_rollout, wanted, options) {
    if (!this.isTrafficUp) throw trafficError(Status.UNAVAILABLE);
    try {
      // A subclass may route asynchronously.
      return await Promise.resolve(this.route(wanted, options));
    } catch (error) {
      if (!(error instanceof ClientError || error instanceof Crash)) this.#thrownInRouter = error;
      throw error;
    }
  }

  #write(action) {
    if (this.#writesLeft-- <= 0) throw new Crash();
    this.execute(action);
  }
}
