// Verbs as `perform` takes them.
import type { PromoteRolloutRequest } from "@slipway/api/analysis";
import { invalidArgument } from "@slipway/api/errors";
import type { Reader } from "@slipway/cluster";
import { isControlledBy, Rollout } from "@slipway/resources";
import { observeSets } from "../../observe.ts";
import type { Verb } from "./perform.ts";
import { promote, promoteFully, skipStep } from "./promote.ts";
import { abort } from "./control.ts";
import { rightToChangeTemplate, undo } from "./template.ts";

export function promoting(request: PromoteRolloutRequest): Verb {
  const { namespace, name, full, skipCurrentStep, expectedStep } = request;
  if (full && skipCurrentStep)
    throw invalidArgument("ask for a full promotion or to skip one step, not both");
  const isStepNamed = expectedStep !== undefined;
  if (skipCurrentStep) {
    return {
      readsStatus: true,
      name: "skip step",
      decide: (subject, asked) => skipStep(subject, { asked: asked.rollout, isStepNamed }, Date.now()),
    };
  }
  return {
    readsStatus: true,
    name: full ? "promote in full" : "promote",
    inGit: "take `paused` out of the Rollout in git",
    furtherRight: ({ spec }) => (spec.paused ? { verb: "patch", kind: Rollout, namespace, name } : undefined),
    decide: (subject, asked) =>
      full ? promoteFully(subject, asked.rollout) : promote(subject, asked.rollout, Date.now(), isStepNamed),
  };
}

export const aborting: Verb = { name: "abort", readsStatus: true, decide: abort };

export function undoing(toRevision: number, live: Reader): Verb {
  return {
    name: "undo",
    inGit: "revert the commit that changed the pod template in git",
    furtherRight: rightToChangeTemplate,
    async decide(subject, asked) {
      const { replicaSets } = await observeSets(subject.rollout, live);
      const sets = replicaSets.filter((set) => isControlledBy(set, subject.rollout));
      return undo(subject, { sets, toRevision, asked });
    },
  };
}
