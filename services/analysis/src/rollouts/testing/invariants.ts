// The planner's invariants, checked against the world's true state on each write.
import assert from "node:assert";
import { POD_HASH_LABEL } from "@slipway/resources";
import { gateCheck } from "./gate-check.ts";
import type { World } from "./world.ts";

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** Computed apart from the planner's own arithmetic, so that a bug there cannot hide itself. */
function limits({ replicas, strategy: { canary = {} } }) {
  const pods = (amount = "25%") =>
    typeof amount === "number" ? amount : (parseInt(amount) * replicas) / 100;
  const [surge, unavailable] = [Math.ceil(pods(canary.maxSurge)), Math.floor(pods(canary.maxUnavailable))];
  return { top: replicas + surge, floor: replicas - (surge + unavailable === 0 ? 1 : unavailable) };
}

export class Invariants {
  readonly #world: World;

  /** From now on, a write that breaks an invariant throws. */
  static checkedIn(world: World) {
    return new Invariants(world);
  }

  private constructor(world: World) {
    this.#world = world;
    const checkGates = gateCheck(world);
    world.onWrite = (write) => {
      const [before, afterGates] = [this.#measure(), checkGates(write)];
      return () => {
        this.#check(write, before, this.#measure());
        afterGates();
      };
    };
  }

  #measure() {
    const world = this.#world;
    const sets = world.all("ReplicaSet");
    const latest = world.set(world.rollout.spec.template.spec.containers[0].image.slice(4));
    const behind = (name) =>
      world.selected(name)
        ? world.serving(world.setBehind(name))
        : sum(sets.map((set) => world.serving(set)));
    return {
      status: world.status,
      total: sum(sets.map(({ spec }) => spec.replicas)),
      serving: sum(sets.map((set) => world.serving(set))),
      latest,
      weights: world.weights,
      behind: Object.fromEntries(
        world.all("Service").map(({ metadata }) => [metadata.name, behind(metadata.name)]),
      ),
    };
  }

  #check(write, before, after) {
    const { spec } = this.#world.rollout;
    const { canary, blueGreen } = spec.strategy;
    const { top, floor } = limits(spec);

    if (canary && !canary.trafficRouting && write.verb !== "evict") {
      assert(after.total <= Math.max(top, before.total), "the surge limit was exceeded");
      assert(after.serving >= Math.min(floor, before.serving), "too many pods were taken out of service");
    }
    const hasSpares = canary && !canary.trafficRouting && after.serving > 0 && write.verb !== "evict";
    if (hasSpares && spec.replicas > 0 && canary.stableService && before.behind.stable > 0)
      assert(after.behind.stable > 0, "the stable Service was emptied");
    if (canary?.trafficRouting && spec.replicas > 0 && write.verb !== "evict") {
      for (const [service, weight] of Object.entries(after.weights)) {
        const wasStarved = before.behind[service] === 0 && (before.weights[service] ?? 100) >= weight;
        assert(
          weight === 0 || after.behind[service] > 0 || wasStarved,
          `${service} has weight ${weight} and no pods`,
        );
      }
    }
    if (blueGreen && write.verb !== "evict" && !(write.verb === "pin" && before.status.abort)) {
      assert(
        after.behind.active >= Math.min(spec.replicas, before.behind.active),
        "the active Service lost pods",
      );
    }

    const hash = after.latest?.metadata.labels[POD_HASH_LABEL];
    const isAborted =
      before.status.abort &&
      !before.status.promoteFull &&
      before.status.currentPodHash === hash &&
      before.status.stableRS !== hash;
    if (isAborted && before.latest)
      assert(after.latest.spec.replicas <= before.latest.spec.replicas, "an aborted revision grew");

    if (after.status.stableRS !== before.status.stableRS)
      assert(!isAborted, "an aborted revision was promoted");
  }
}
