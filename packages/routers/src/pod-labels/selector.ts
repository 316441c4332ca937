// `manageSelector`: Slipway adds the traffic label to the Service's selector, and takes it out again.
import { patch } from "@slipway/cluster/writes";
import { isPodWarm, type Pod, Service, TRAFFIC_LABEL } from "@slipway/resources";
import type { Endpoints } from "../pods/endpoints.ts";
import { isEnabled } from "../pods/relabel.ts";
import type { CleanupRule, RouterPlan, Split } from "../router.ts";
import { settingsIn } from "./settings.ts";

/** Names the Rollout for which the label was added. A label that the user wrote has no such record, and stays. */
const ADDED_FOR = "slipway/pod-labels-rollout";

interface Candidates {
  readonly service: Service;
  readonly pods: readonly Pod[];
  readonly stable: readonly Pod[];
  readonly endpoints: Endpoints;
}

/** The label shuts out other workloads' pods, such as those of a Deployment that is being replaced. */
export function planSelector({ owner, replicas }: Split, candidates: Candidates): RouterPlan {
  const { service, pods, stable, endpoints } = candidates;
  const serving = stable.filter((pod) => isEnabled(pod) && isPodWarm(pod) && endpoints.isReady(pod)).length;
  const servesAlone = pods.filter((pod) => endpoints.isReady(pod)).length === endpoints.readyCount;
  if (serving === 0 || (serving < replicas && !servesAlone))
    return {
      changes: [],
      // A Rollout at zero replicas has no pods to wait for.
      verified: replicas === 0,
      pending:
        replicas === 0
          ? undefined
          : { object: service, message: `selects every pod until the stable revision has ${replicas} ready` },
    };

  const change = {
    metadata: { annotations: { [ADDED_FOR]: owner.name } },
    spec: { selector: { [TRAFFIC_LABEL]: "enabled" } },
  };
  const message = `Added ${TRAFFIC_LABEL}=enabled to the selector of service '${service.metadata.name}'`;
  return {
    changes: [
      { write: patch(Service, service, change), event: { type: "Normal", reason: "SwitchService", message } },
    ],
  };
}

export const selectorCleanup: CleanupRule<Service> = {
  kind: Service,
  managersOf: ({ metadata }) => [metadata.annotations?.[ADDED_FOR] ?? []].flat(),
  isUsedBy: ({ spec }, { metadata }) =>
    settingsIn(spec.strategy?.canary?.trafficRouting)?.service === metadata.name,
  release: (service) =>
    patch(Service, service, {
      metadata: { annotations: { [ADDED_FOR]: null } },
      spec: { selector: { [TRAFFIC_LABEL]: null } },
    }),
};
