import { patch } from "@slipway/cluster/writes";
import { isPodWarm, Pod, POD_HASH_LABEL, type Service, TRAFFIC_LABEL } from "@slipway/resources";
import type { Endpoints } from "../pods/endpoints.ts";
import { isEnabled, isIdle, type PodTarget, relabel } from "../pods/relabel.ts";
import { type Change, RouterConfigError, type RouterPlan, type Split } from "../router.ts";
import { planSelector } from "./selector.ts";
import { SERVICE_FIELD, settingsIn } from "./settings.ts";

const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

/** A ReplicaSet that scales down deletes the pods with the lowest cost, which must be the disabled ones. */
const COSTS = { enabled: "1", disabled: "-1" };

export interface Backends {
  readonly service: Service;
  readonly pods: readonly Pod[];
  readonly endpoints: Endpoints;
}

export function planLabels(split: Split, { service, pods, endpoints }: Backends): RouterPlan {
  const { name } = service.metadata;
  const { selector = {} } = service.spec;
  if (POD_HASH_LABEL in selector || [split.stable, split.canary].some((side) => side.serviceName === name))
    throw new RouterConfigError(
      SERVICE_FIELD,
      name,
      "must not select one revision, as stableService and canaryService do",
    );

  if (selector[TRAFFIC_LABEL] !== "enabled") {
    // The stable pods are labelled first, so that adding the label to the selector drops no request.
    const stable = pods.filter((pod) => hashOf(pod) === split.stable.podTemplateHash);
    const unlabelled = stable.filter(isIdle);
    if (unlabelled.length > 0) return { changes: unlabelled.map((pod) => labelled(pod, "enabled")) };
    if (settingsIn(split.routing)?.manageSelector === true)
      return planSelector(split, { service, pods, stable, endpoints });
    const detail = `add "${TRAFFIC_LABEL}: enabled" to its selector; the stable pods have that label by now`;
    throw new RouterConfigError(SERVICE_FIELD, name, detail);
  }

  // A pod whose traffic label has any other value was set aside by a user, and is left alone.
  const movable = pods.filter((pod) => isEnabled(pod) || isIdle(pod));
  const podTargets = podTargetsOf(split, movable);
  const { enable, disable } = relabel(podTargets, endpoints);
  const isInEffect = ({ pods: own, target }: PodTarget): boolean => {
    const serving = own.filter((pod) => endpoints.isReady(pod));
    return serving.length === Math.min(target, own.filter(isPodWarm).length) && serving.every(isEnabled);
  };
  const isCanaryServing = pods.some(
    (pod) => hashOf(pod) === split.canary.podTemplateHash && endpoints.isReady(pod),
  );
  const verified = podTargets.every(isInEffect) && (split.canary.weight === 0 || isCanaryServing);
  return {
    changes: [
      ...enable.map((pod) => labelled(pod, "enabled")),
      ...disable.map((pod) => labelled(pod, "disabled")),
    ],
    verified,
    pending: verified
      ? undefined
      : { object: service, message: "does not yet have the labelled pods as its endpoints" },
  };
}

/**
 * Whether these pods, which have the traffic label, decide the plan alone. Any pod without it then gets no requests,
 * and is not needed for any.
 */
export function areEnough(split: Split, { service, pods, endpoints }: Backends): boolean {
  const warm = pods.filter((pod) => isPodWarm(pod) && (isEnabled(pod) || isIdle(pod)));
  const canary = warm.filter((pod) => hashOf(pod) === split.canary.podTemplateHash);
  return (
    service.spec.selector?.[TRAFFIC_LABEL] === "enabled" &&
    pods.filter((pod) => endpoints.isReady(pod)).length === endpoints.readyCount &&
    canary.length >= canaryPods(split) &&
    podTargetsOf(split, warm).every(({ pods: own, target }) => own.length >= target)
  );
}

/** How many of the serving pods are the canary's: the count nearest to its weight that gives each side a pod. */
export function canaryPods({ replicas, maxWeight, canary: { weight } }: Split): number {
  if (weight <= 0 || weight >= maxWeight) return weight <= 0 ? 0 : replicas;
  return Math.max(Math.min(Math.round((replicas * weight) / maxWeight), replicas - 1), 1);
}

function podTargetsOf(split: Split, pods: readonly Pod[]): PodTarget[] {
  const { replicas, maxWeight } = split;
  const [stableHash, canaryHash] = [split.stable.podTemplateHash, split.canary.podTemplateHash];
  const stable = pods.filter((pod) => hashOf(pod) === stableHash);
  const canary = pods.filter((pod) => hashOf(pod) === canaryHash && canaryHash !== stableHash);
  const retired = pods.filter((pod) => ![stableHash, canaryHash].includes(hashOf(pod)));

  const onCanary = Math.min(canaryPods(split), canary.filter(isPodWarm).length);
  // With one replica and a partial weight, one stable pod and one canary pod both serve.
  const onStable = Math.max(replicas - onCanary, Number(replicas > 0 && split.canary.weight < maxWeight));
  return [
    { pods: stable, target: onStable },
    { pods: canary, target: onCanary },
    { pods: retired, target: 0 },
  ];
}

function labelled(pod: Pod, value: keyof typeof COSTS): Change {
  const cost = pod.metadata.annotations?.[DELETION_COST];
  const isCostOurs = cost === undefined || Object.values(COSTS).includes(cost);
  const metadata = {
    labels: { [TRAFFIC_LABEL]: value },
    ...(isCostOurs && { annotations: { [DELETION_COST]: COSTS[value] } }),
  };
  return { write: patch(Pod, pod, { metadata }) };
}

function hashOf({ metadata }: Pod): string {
  return metadata.labels?.[POD_HASH_LABEL] ?? "";
}
