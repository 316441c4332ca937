import { type Descriptions, labelSelector } from "./common.ts";

const REQUIRED = "Rules that a node must meet for the pod to be placed on it.";
const PREFERRED = "Rules that make a node a better choice for the pod.";
const weight = "How much the rule counts, from 1 to 100.";

const nodeTest: Descriptions = {
  key: "The label or field to test.",
  operator: "The test: In, NotIn, Exists, DoesNotExist, Gt or Lt.",
  values: "The values to compare with.",
};
const nodeTerm: Descriptions = {
  matchExpressions: ["Tests on the node's labels, which must all pass.", nodeTest],
  matchFields: ["Tests on the node's fields, which must all pass.", nodeTest],
};

const nodeAffinity: Descriptions = {
  requiredDuringSchedulingIgnoredDuringExecution: [
    REQUIRED,
    { nodeSelectorTerms: ["Alternatives, of which a node must match one.", nodeTerm] },
  ],
  preferredDuringSchedulingIgnoredDuringExecution: [
    PREFERRED,
    { weight, preference: ["The nodes to prefer.", nodeTerm] },
  ],
};

const otherPods: Descriptions = {
  labelSelector: ["Chooses the pods that the rule is about.", labelSelector],
  topologyKey: "The node label that groups nodes into domains, such as zones.",
  matchLabelKeys: "Labels whose values those pods must share with this pod.",
};
const podTerm: Descriptions = {
  ...otherPods,
  namespaces: "The namespaces in which to look for those pods.",
  namespaceSelector: ["Chooses more namespaces by label.", labelSelector],
  mismatchLabelKeys: "Labels whose values those pods must not share with this pod.",
};

const podAffinity: Descriptions = {
  requiredDuringSchedulingIgnoredDuringExecution: [REQUIRED, podTerm],
  preferredDuringSchedulingIgnoredDuringExecution: [
    PREFERRED,
    { weight, podAffinityTerm: ["The pods and the domain that the rule is about.", podTerm] },
  ],
};

const toleration: Descriptions = {
  key: "The key of the taint.",
  operator: "How the taint's value is tested, such as Equal or Exists. Defaults to `Equal`.",
  value: "The value of the taint.",
  effect: "The effect of the taint: NoSchedule, PreferNoSchedule or NoExecute.",
  tolerationSeconds: "Seconds that the pod may stay after a NoExecute taint appears.",
};

const spreadConstraint: Descriptions = {
  ...otherPods,
  maxSkew: "How far the number of pods may differ between domains.",
  whenUnsatisfiable: "What to do if no node fits: DoNotSchedule or ScheduleAnyway.",
  minDomains: "The fewest domains to spread the pods over.",
  nodeAffinityPolicy: "Whether only nodes that the pod selects count (Honor) or all do (Ignore).",
  nodeTaintsPolicy: "Whether only nodes that the pod tolerates count (Honor) or all do (Ignore).",
};

/** The fields of a pod's spec that decide where and when it runs. */
export const scheduling: Descriptions = {
  nodeSelector: "Labels that the pod's node must have.",
  nodeName: "Puts the pod on this node, without asking the scheduler.",
  affinity: [
    "Rules for choosing the pod's node.",
    {
      nodeAffinity: ["Chooses nodes by their own labels and fields.", nodeAffinity],
      podAffinity: ["Places the pod near certain other pods.", podAffinity],
      podAntiAffinity: ["Keeps the pod away from certain other pods.", podAffinity],
    },
  ],
  schedulerName: "The scheduler that places the pod. Defaults to `default-scheduler`.",
  tolerations: ["The node taints that do not keep the pod away.", toleration],
  priorityClassName: "The PriorityClass that gives the pod its priority.",
  priority: "The pod's priority, which Kubernetes fills in from the PriorityClass.",
  preemptionPolicy: "Whether the pod may displace others: PreemptLowerPriority or Never.",
  topologySpreadConstraints: ["Rules that spread pods over zones, nodes or other domains.", spreadConstraint],
  schedulingGates: [
    "Gates that must all be removed before the pod is scheduled.",
    { name: "The name of the gate." },
  ],
  workloadRef: [
    "The Kubernetes Workload that the pod is scheduled with.",
    {
      name: "The name of the Workload.",
      podGroup: "The pod's group in the Workload.",
      podGroupReplicaKey: "Tells apart several copies of the group.",
    },
  ],
  schedulingGroup: [
    "The group of pods that the pod is scheduled with.",
    { podGroupName: "The name of the PodGroup." },
  ],
};
