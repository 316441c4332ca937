import {
  causeSuffix,
  commandRemedy,
  explainer,
  explainService,
  type Explanation,
  siblingSubject,
} from "@slipway/api/explain";
import type { ExplainServiceService } from "@slipway/api/why";
import type { KubeClient } from "@slipway/kube";
import { AnalysisRun, byAge, ImageBasedUpgrade } from "@slipway/resources";
import type { Handlers } from "@slipway/service";
import type { KeptData } from "../host/host.ts";
import { VERIFICATION_LABEL } from "../stages/verification.ts";
import { lastOutcomeOf, releaseCommand } from "./annotations.ts";
import { describe } from "./describe.ts";
import { summaryOf } from "./outcome.ts";

export interface WhyOptions {
  readonly client: KubeClient;
  /** Slipway's own, where a verification runs. */
  readonly namespace: string;
  readonly whyInactive: () => string | undefined;
  readonly keptData: () => Promise<readonly KeptData[]>;
}

/** What each stage would do. Remedies are offered in this order, with Rollback last. */
const STAGE_DESCRIPTIONS = {
  Prep: "prepare the new stateroot",
  Upgrade: "reboot into the new version",
  Idle: "clean up, keeping the version that is booted",
  Rollback: "reboot into the old version",
};

export function whyService({
  client,
  namespace,
  whyInactive,
  keptData,
}: WhyOptions): Handlers<ExplainServiceService> {
  return explainService(
    (kind, ref) => client.get(kind, ref),
    [
      explainer(ImageBasedUpgrade, async (object) => {
        const inactive = whyInactive();
        if (inactive !== undefined) return { state: "Waiting", message: `is not acted on: ${inactive}` };
        const runs = await client.list(AnalysisRun, { namespace, labelSelector: VERIFICATION_LABEL });
        return withKeptData(explainUpgrade(object, runs.toSorted(byAge).at(-1)), await keptData());
      }),
    ],
  );
}

function explainUpgrade(object: ImageBasedUpgrade, run: AnalysisRun | undefined): Explanation {
  const { stage, state, message, validNextStages } = describe(object);
  const remedies = Object.entries(STAGE_DESCRIPTIONS)
    .filter(([next]) => validNextStages.includes(next))
    .map(([next, effect]) => commandRemedy(object, ["slipway", "ibu", "stage", next], effect));
  const next = run && stage === "Upgrade" ? [siblingSubject(run, AnalysisRun.kind, run.metadata.name)] : [];

  if (state === "Failed")
    return { state: "Stuck", message: `failed in ${stage}${causeSuffix(message)}`, remedies, next };
  if (state === "Refused")
    return { state: "Stuck", message: `cannot go to ${stage}${causeSuffix(message)}`, remedies };
  if (state !== "Succeeded")
    return { state: "Moving", message: `is in ${stage}${causeSuffix(message)}`, next };
  return stage === "Idle"
    ? { state: "Settled", message: `is idle${lastUpgradeSuffix(object)}` }
    : { state: "Waiting", message: `has finished ${stage}, and waits to be given the next stage`, remedies };
}

function lastUpgradeSuffix(object: ImageBasedUpgrade): string {
  const outcome = lastOutcomeOf(object);
  // The cause is left to the status, since it holds nothing up now.
  return outcome ? `; the last upgrade ${summaryOf({ ...outcome, cause: undefined })}` : "";
}

/** Kept data takes space until a person decides, so an idle node that has some is not settled. */
function withKeptData(explanation: Explanation, kept: readonly KeptData[]): Explanation {
  if (kept.length === 0) return explanation;
  const { state, message, remedies = [] } = explanation;
  const paths = kept.map(({ path }) => path).join(" and ");
  const releases = kept.map(({ name, path }) => ({
    command: releaseCommand(name),
    effect: `delete ${path} for good`,
  }));
  return {
    ...explanation,
    state: state === "Settled" ? "Waiting" : state,
    message: `${message}; the node keeps data in ${paths} until somebody releases it`,
    remedies: [...remedies, ...releases],
  };
}
