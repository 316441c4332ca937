// The second executor of a Rollout's plans: it writes them down, and carries none out.
import { ShadowServiceService } from "@slipway/api/shadow";
import { controlledBy } from "@slipway/cluster";
import { AnalysisRun, keyOf, refOf, Rollout } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import { failedPrecondition, type Handlers, type Manager, runReadOnly } from "@slipway/service";
import { checkedNamespace } from "../rollouts/api/requests.ts";
import { observe } from "../rollouts/observe.ts";
import { PlanError } from "../rollouts/observed.ts";
import { ROLLOUT_INPUTS } from "../rollouts/reconcile.ts";
import { watchRolloutInputs } from "../rollouts/wake.ts";
import { differencesIn, type Gate, gatesLeft, unpassed } from "./differences.ts";
import { Ledger } from "./ledger.ts";

/** While the bus is stale no change would end a difference, so one that is open is looked at again. */
const RECHECK_MS = 2000;

export const notInShadow: Handlers<ShadowServiceService> = {
  async listDifferences() {
    throw failedPrecondition("the analysis service is not in shadow mode");
  },
};

export function shadow(manager: Manager, graceMs: number): () => Promise<void> {
  const [ledger, since] = [new Ledger(graceMs), new Date()];
  manager.grpc.add(ShadowServiceService, {
    async listDifferences(request) {
      const namespace = request.namespace && checkedNamespace(request.namespace);
      if (!manager.cluster.isFresh(ROLLOUT_INPUTS))
        throw failedPrecondition("the bus is stale, so the shadow sees nothing now");
      const rollouts = manager.cluster.peek(Rollout, { namespace }).length;
      return { rollouts, since, ...ledger.read(namespace, Date.now()) };
    },
  });
  return () => runReadOnly(manager, [shadowController(manager, ledger)]);
}

function shadowController({ cluster }: Manager, ledger: Ledger): Controller {
  /** For each Rollout, the gates that it has gone past since its last pass. */
  const unjudged = new Map<string, readonly Gate[]>();

  async function compare(rollout: Rollout, now: number): Promise<ReturnType<typeof differencesIn>> {
    try {
      return differencesIn({ ...(await observe(rollout, cluster)), refusals: [], fresh: true }, now);
    } catch (error) {
      if (!(error instanceof PlanError)) throw error;
      return { differences: [{ message: `Slipway could not go on: ${error.message}` }] };
    }
  }

  return {
    kind: Rollout,
    dependsOn: ROLLOUT_INPUTS,
    worksWithoutBus: false,
    concurrency: 16,
    watch(wake) {
      watchRolloutInputs(cluster, wake);
      cluster.onChange(Rollout, ({ object, before, after }) => {
        const [key, gates] = [keyOf(object.metadata), before && after ? gatesLeft(before, after) : []];
        if (gates.length > 0) unjudged.set(key, [...(unjudged.get(key) ?? []), ...gates]);
      });
    },

    async reconcile(key) {
      const gates = unjudged.get(key) ?? [];
      unjudged.delete(key);
      const rollout = cluster.isFresh(ROLLOUT_INPUTS) ? await cluster.get(Rollout, refOf(key)) : undefined;
      if (rollout && gates.length > 0) {
        // Live, since the Rollout's change can reach the cache before the verdict that caused it.
        const runs = await cluster.live.list(AnalysisRun, controlledBy(rollout));
        for (const difference of gates.flatMap((gate) => unpassed(gate, runs) ?? []))
          ledger.note(key, difference, Date.now());
      }

      const now = Date.now();
      const { differences, wakeAt } = rollout
        ? await compare(rollout, now)
        : { differences: [], wakeAt: undefined };
      ledger.update(key, differences, now);
      return { wakeAt: differences.length > 0 ? now + RECHECK_MS : wakeAt };
    },
  };
}
