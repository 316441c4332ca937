import { type Descriptions, labelSelector } from "./common.ts";
import { podTemplate } from "./pod.ts";

const failureRule: Descriptions = {
  action: "What to do when the rule matches: FailJob, FailIndex, Ignore or Count.",
  onExitCodes: [
    "Matches a failed pod by a container's exit code.",
    {
      containerName: "The container to look at. Defaults to every container.",
      operator: "The test: In or NotIn.",
      values: "The exit codes to compare with.",
    },
  ],
  onPodConditions: [
    "Matches a failed pod that has one of these conditions.",
    { type: "The type of the condition.", status: "The status of the condition. Defaults to `True`." },
  ],
};

const successRule: Descriptions = {
  succeededIndexes: "The indexes that must succeed, such as `0,2-4`.",
  succeededCount: "How many indexes must succeed.",
};

export const jobSpec: Descriptions = {
  parallelism: "How many pods may run at once.",
  completions: "How many pods must succeed.",
  activeDeadlineSeconds: "Seconds after which the Job is stopped and fails.",
  podFailurePolicy: [
    "Treats some pod failures differently from others.",
    { rules: ["The rules, of which the first match applies.", failureRule] },
  ],
  successPolicy: [
    "Lets an Indexed Job succeed before all its pods have.",
    { rules: ["The rules, of which one must be met.", successRule] },
  ],
  backoffLimit: "How many retries are allowed before the Job fails. Defaults to `6`.",
  backoffLimitPerIndex: "How many retries each index of an Indexed Job is allowed.",
  maxFailedIndexes: "How many indexes may fail before the Job is stopped.",
  selector: ["Chooses the Job's pods. Kubernetes normally generates it.", labelSelector],
  manualSelector: "Set this to true if you write `selector` yourself.",
  template: ["The template of the Job's pods.", podTemplate],
  ttlSecondsAfterFinished: "Seconds after which Kubernetes deletes the finished Job.",
  completionMode: "Whether each pod gets an index (Indexed) or not (NonIndexed).",
  suspend: "Keeps the Job from running pods.",
  podReplacementPolicy: "When a pod is replaced: TerminatingOrFailed, or only when it has Failed.",
  managedBy: "The controller that runs the Job, if it is not Kubernetes' own.",
  scheduling: "Settings for scheduling the Job's pods as a group.",
};
