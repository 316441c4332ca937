// The labels and annotations that Argo Rollouts and the tools around it agree on.

export const POD_HASH_LABEL = "rollouts-pod-template-hash";
export const INSTANCE_ID_LABEL = "argo-rollouts.argoproj.io/controller-instance-id";
export const RUN_TYPE_LABEL = "rollout-type";
export const STEP_INDEX_LABEL = "step-index";

export const REVISION_ANNOTATION = "rollout.argoproj.io/revision";
export const REVISION_HISTORY_ANNOTATION = "rollout.argoproj.io/revision-history";
export const DESIRED_REPLICAS_ANNOTATION = "rollout.argoproj.io/desired-replicas";
export const EPHEMERAL_METADATA_ANNOTATION = "rollout.argoproj.io/ephemeral-metadata";
export const WORKLOAD_GENERATION_ANNOTATION = "rollout.argoproj.io/workload-generation";
export const SCALE_DOWN_DEADLINE_ANNOTATION = "scale-down-deadline";
export const MANAGED_BY_ANNOTATION = "argo-rollouts.argoproj.io/managed-by-rollouts";
export const EXPERIMENT_NAME_ANNOTATION = "experiment.argoproj.io/name";
export const EXPERIMENT_TEMPLATE_ANNOTATION = "experiment.argoproj.io/template-name";

export const NOTIFICATION_CONFIG_MAP = "argo-rollouts-notification-configmap";
export const NOTIFICATION_SECRET = "argo-rollouts-notification-secret";

/** On a metric's Jobs and on their pods: the UID of the AnalysisRun. */
export const RUN_UID_LABEL = "analysisrun.argoproj.io/uid";
