// The differences from Argo Rollouts that docs/reference/compatibility.md lists, and that can last long enough to be reported.
import { replacedDeployment } from "../rollouts/hand-over/record.ts";
import type { Observed } from "../rollouts/observed.ts";
import { isRestartDone } from "../rollouts/restart/index.ts";
import { canaryOf, isRouted, stepsOf } from "../rollouts/spec.ts";

export type Topic =
  "abort" | "create" | "refuse" | "restart" | "scale" | "selector" | "step" | "stop" | "weight";

interface KnownDifference {
  readonly topics: readonly Topic[];
  readonly applies: (rollout: Observed["rollout"]) => unknown;
  readonly how: string;
}

const KNOWN_DIFFERENCES: readonly KnownDifference[] = [
  {
    topics: ["scale", "selector", "weight", "stop"],
    applies: ({ spec, status }) => spec.paused && status?.abort,
    how: "an abort is carried out under spec.paused",
  },
  { topics: ["scale"], applies: ({ spec }) => spec.paused, how: "replicas are followed under spec.paused" },
  {
    topics: ["scale", "weight"],
    applies: (rollout) => rollout.status?.abort && isRouted(rollout),
    how: "after an abort, stable takes traffic back as its pods allow, and the canary's delay runs from weight 0",
  },
  {
    topics: ["scale", "restart"],
    applies: ({ spec, status }) =>
      spec.restartAt !== undefined && !isRestartDone(spec.restartAt, status?.restartedAt),
    how: "a restart adds a pod first where none may be unavailable",
  },
  {
    topics: ["scale"],
    applies: replacedDeployment,
    how: "workloadRef.scaleDown holds for every revision, and never lowers capacity",
  },
  {
    topics: ["stop"],
    applies: ({ spec }) => spec.replicas === 0,
    how: "at zero replicas, gates wait for pods",
  },
  {
    topics: ["step"],
    applies: (rollout) => canaryOf(rollout)?.replicaProgressThreshold,
    how: "a step completes once all its pods are available, even below replicaProgressThreshold",
  },
  {
    topics: ["selector"],
    applies: (rollout) =>
      canaryOf(rollout) && !isRouted(rollout) && rollout.status?.currentStepIndex === stepsOf(rollout).length,
    how: "after the last step, stableService moves to the new set once that has more pods",
  },
];

export function explanationOf(topic: Topic, { rollout }: Observed): string | undefined {
  return KNOWN_DIFFERENCES.find(({ topics, applies }) => topics.includes(topic) && applies(rollout))?.how;
}
