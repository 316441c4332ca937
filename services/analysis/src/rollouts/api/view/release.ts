import type { Release } from "@slipway/api/analysis";
import { podTemplateHash } from "../../../pod-template/hash.ts";
import { findLatestSet, hashOf, revisionNumberOf } from "../../sets/revision.ts";
import { withWorkload } from "../../workload.ts";
import { pendingChange } from "../subject.ts";
import type { SummaryInput } from "./summary.ts";

/** What the spec asks for. The revision and the start come from the status, so they count only once that has caught up. */
export function releaseOf(input: SummaryInput): Release {
  const { rollout, workload, replicaSets } = input;
  const { metadata, status = {} } = rollout;
  const { template } = withWorkload(rollout, workload).spec;
  const latest = template && findLatestSet(replicaSets, rollout, template);
  const revision = revisionNumberOf(rollout);
  const hasBegun =
    pendingChange(input) === undefined &&
    latest !== undefined &&
    hashOf(latest) === status.currentPodHash &&
    revisionNumberOf(latest) === revision;
  return {
    uid: metadata.uid,
    templateHash: template ? podTemplateHash(template) : "",
    revision: hasBegun ? revision : 0,
    startedAt: hasBegun ? (status.duration?.rolloutStartedAt ?? "") : "",
    stepsHash: status.currentStepHash ?? "",
  };
}
