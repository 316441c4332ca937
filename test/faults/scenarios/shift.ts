import { Cluster, isPodReady, Pod, TRAFFIC_LABEL, TrafficTarget } from "@slipway/resources";
import { createTarget, deployApp, expectReady, joinCluster } from "../../support/traffic-targets.ts";
import type { Lab } from "../support/lab.ts";
import type { Scenario } from "../support/trial.ts";
import { comparable } from "./comparable.ts";

const PODS = 3;

const enabled = (state) =>
  state.Pod.filter((pod) => pod.metadata.labels[TRAFFIC_LABEL] === "enabled" && isPodReady(pod))
    .map(({ metadata }) => metadata.labels["shipper-release"])
    .sort();

/** The sandbox as its own Cluster, reached through a proxy too. */
export async function joinItself({ sandbox, api }: Lab) {
  const { secrets } = await joinCluster(sandbox, "local", sandbox);
  await secrets.patch(Cluster, "local", { spec: { apiMaster: api.traffic.url } });
}

export const shift: Scenario = {
  name: "shift",
  kinds: [TrafficTarget, Pod],
  async prepare({ sandbox }) {
    const ns = await sandbox.namespace();
    await deployApp(ns, { old: PODS, new: PODS });
    await createTarget(ns, "old", { local: 100 });
    await createTarget(ns, "new", { local: 0 });
    await Promise.all([expectReady(ns, "old", [50]), expectReady(ns, "new", [0])]);
    const weigh = (name, weight) =>
      ns.patch(TrafficTarget, name, { spec: { clusters: [{ name: "local", weight }] } });

    return {
      namespace: ns.name,
      start: () => weigh("new", 100).then(() => weigh("old", 0)),
      isOver: (state) =>
        enabled(state).join() === "new,new,new" &&
        state.TrafficTarget.every(
          ({ status }) =>
            status.observedGeneration === 2 && status.conditions.every((each) => each.status === "True"),
        ),
      violationsIn: (state) => [enabled(state).length < PODS && "too few pods were available"],
      outcome: (state) => ({ enabled: enabled(state), targets: comparable(ns.name, state.TrafficTarget) }),
    };
  },
};
