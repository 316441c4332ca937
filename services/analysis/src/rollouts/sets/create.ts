import {
  controllerReference,
  DESIRED_REPLICAS_ANNOTATION,
  type Draft,
  EPHEMERAL_METADATA_ANNOTATION,
  LAST_APPLIED,
  namespaceOf,
  POD_HASH_LABEL,
  type ReplicaSet,
  REVISION_ANNOTATION,
  REVISION_HISTORY_ANNOTATION,
  type Rollout,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  type StringMap,
  FROZEN_ANNOTATION,
} from "@slipway/resources";
import { replicaSetName } from "@slipway/resources/generated-names";
import { podTemplateHash } from "../../pod-template/index.ts";
import { REPLICAS_DEFAULTED } from "../hand-over/record.ts";
import { replicasOf, strategyOf } from "../spec.ts";
import type { CompleteRollout } from "../workload.ts";
import { avoiding } from "./anti-affinity.ts";
import { metadataFor, recordOf, withMetadata } from "./ephemeral.ts";
import { hashOf, revisionNumberOf, STABLE_REVISION_ANNOTATION, SURGED_FROM_ANNOTATION } from "./revision.ts";
import { withTrafficLabel } from "./traffic-label.ts";

const NOT_INHERITED = new Set([
  REVISION_ANNOTATION,
  REVISION_HISTORY_ANNOTATION,
  DESIRED_REPLICAS_ANNOTATION,
  EPHEMERAL_METADATA_ANNOTATION,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  STABLE_REVISION_ANNOTATION,
  SURGED_FROM_ANNOTATION,
  REPLICAS_DEFAULTED,
  FROZEN_ANNOTATION,
  LAST_APPLIED,
  "notified.notifications.argoproj.io",
]);

export function inheritedAnnotations({ metadata }: Rollout): StringMap {
  return Object.fromEntries(
    Object.entries(metadata.annotations ?? {}).filter(([key]) => !NOT_INHERITED.has(key)),
  );
}

export function nextRevisionNumber(sets: readonly ReplicaSet[]): number {
  return Math.max(0, ...sets.map(revisionNumberOf)) + 1;
}

/** The set for the Rollout's current template. It starts empty: sizing it is a decision of its own. */
export function draftSet(rollout: CompleteRollout, existing: readonly ReplicaSet[]): Draft<ReplicaSet> {
  const { template, selector, minReadySeconds = 0 } = rollout.spec;
  const namespace = namespaceOf(rollout);
  const hash = podTemplateHash(template, rollout.status?.collisionCount);
  const stableHash = existing.map(hashOf).find((each) => each === rollout.status?.stableRS);
  const { antiAffinity } = strategyOf(rollout);

  const ephemeral = metadataFor(stableHash === undefined ? "stable" : "candidate", rollout);
  const record = recordOf(ephemeral);
  const labelled = withMetadata(template, { labels: { [POD_HASH_LABEL]: hash } });
  const placed =
    antiAffinity && stableHash !== undefined
      ? avoiding(labelled, antiAffinity, namespace, stableHash)
      : labelled;

  return {
    metadata: {
      name: replicaSetName(rollout.metadata.name, hash),
      namespace,
      labels: labelled.metadata?.labels ?? {},
      annotations: {
        ...inheritedAnnotations(rollout),
        [REVISION_ANNOTATION]: String(nextRevisionNumber(existing)),
        [DESIRED_REPLICAS_ANNOTATION]: String(replicasOf(rollout)),
        ...(record !== undefined && { [EPHEMERAL_METADATA_ANNOTATION]: record }),
      },
      ownerReferences: [controllerReference(rollout)],
    },
    spec: {
      replicas: 0,
      minReadySeconds,
      selector: {
        ...selector,
        matchLabels: { ...selector.matchLabels, [POD_HASH_LABEL]: hash },
      } as ReplicaSet["spec"]["selector"],
      template: withTrafficLabel(withMetadata(placed, ephemeral), rollout, stableHash === undefined),
    },
  };
}
