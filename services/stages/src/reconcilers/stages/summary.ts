// The conditions, and the other fields that only report.
import {
  INSTANCE_ID_LABEL,
  KARGO,
  replaceConditions,
  type StageStatus,
  type StandardCondition,
  type WantedCondition,
} from "@slipway/resources";
import { conditionMessage } from "../../model/condition-message.ts";
import { originKey } from "../../model/freight-identity.ts";
import type { Blackout } from "./blackout.ts";
import {
  currentCollection,
  type EffectError,
  isControlFlow,
  latestVerification,
  type Observed,
} from "./observed.ts";
import { validateStage } from "./validation.ts";
import { isUnfinished } from "./verification.ts";

type Condition = WantedCondition<StandardCondition>;
type Cause = Pick<Condition, "reason" | "message">;

const EXECUTED_WITHIN_MS = 60_000;
const FAILED_VERIFICATIONS = ["Failed", "Error", "Aborted"];

/** Why nothing new may start in this Stage. */
export function blockingErrorOf({
  stage,
  windows,
  membershipError,
  effectError,
}: Observed): Cause | undefined {
  if (effectError && !effectError.isRunRejected)
    return { reason: "ReconcileError", message: stableMessage(effectError, stage.status) };
  if (membershipError) return { reason: "NotInProject", message: membershipError };
  const errors = validateStage(stage, windows);
  return errors.length > 0 ? { reason: "InvalidSpec", message: errors.join("; ") } : undefined;
}

export function summarized(
  status: StageStatus,
  observed: Observed,
  now: number,
  blackout: Blackout | undefined,
): StageStatus {
  const { stage } = observed;
  const { generation, annotations } = stage.metadata;
  const error = blockingErrorOf(observed);
  const [promoting, healthy, verified] = [
    promotingOf(status),
    healthyOf(status, observed),
    unexecuted(status, observed, now) ?? verifiedOf(status),
  ];

  const aspects = isControlFlow(stage) ? [] : [healthy, verified];
  const unready = error ?? aspects.find((aspect) => aspect.status !== "True");
  const ready = unready
    ? condition("Ready", "False", unready.reason, unready.message)
    : isControlFlow(stage)
      ? condition(
          "Ready",
          "True",
          "Reconciled",
          "the Stage has no steps, and passes on whatever is available to it",
        )
      : { ...verified, type: "Ready" };
  const retrying =
    error?.reason === "ReconcileError"
      ? [condition("Reconciling", "True", "RetryAfterError", error.message)]
      : [];

  const held = blackout ? [condition("Held", "True", blackout.reason, blackout.message)] : [];

  return {
    ...status,
    conditions: replaceConditions(
      status.conditions,
      [ready, ...aspects, ...promoting, ...retrying, ...held].map((each) => ({
        ...each,
        observedGeneration: generation,
      })),
      now,
    ),
    freightSummary: isControlFlow(stage) ? "N/A" : freightSummary(status, observed),
    observedGeneration: unready ? status.observedGeneration : generation,
    lastHandledRefresh: annotations?.[KARGO.refresh] ?? status.lastHandledRefresh,
  };
}

/** A cause can differ at each try, and storing it would wake the Stage at once for the next. */
function stableMessage({ what, cause }: EffectError, status: StageStatus | undefined): string {
  const stored = status?.conditions?.find(({ type }) => type === "Reconciling")?.message;
  return stored?.startsWith(`${what}:`) ? stored : `${what}: ${cause}`;
}

function promotingOf({ currentPromotion: current }: StageStatus): Condition[] {
  return current
    ? [condition("Promoting", "True", "ActivePromotion", `the Promotion "${current.name}" is under way`)]
    : [];
}

function healthyOf(status: StageStatus, { missingWarehouses }: Observed): Condition {
  const { lastPromotion: last, health } = status;
  const unknown = (reason: string, message: string): Condition =>
    condition("Healthy", "Unknown", reason, message);
  const [promoting] = promotingOf(status);
  if (promoting) return unknown(promoting.reason, promoting.message);
  if (last === undefined) {
    const missing = missingWarehouses.map((name) => `; the Warehouse "${name}" does not exist`);
    return unknown("NoFreight", `nothing has been promoted yet${missing.join("")}`);
  }
  const { phase = "", message } = last.status ?? {};
  if (phase !== "Succeeded")
    return unknown(`LastPromotion${phase}`, `the Promotion "${last.name}" ended ${phase}${detail(message)}`);

  const state = health?.status ?? "Unknown";
  const truth = state === "Healthy" ? "True" : state === "Unhealthy" ? "False" : "Unknown";
  return condition("Healthy", truth, state, health?.issues?.join("; ") ?? "every health check passes");
}

/** A controller gives a run a phase at once. Beside Argo Rollouts, a run can have an instance id that nobody has. */
function unexecuted(status: StageStatus, { runs }: Observed, now: number): Condition | undefined {
  const latest = latestVerification(status);
  const run = isUnfinished(latest)
    ? runs.find(({ metadata }) => metadata.name === latest?.analysisRun?.name)
    : undefined;
  if (
    run === undefined ||
    run.status?.phase ||
    now - Date.parse(run.metadata.creationTimestamp) < EXECUTED_WITHIN_MS
  )
    return undefined;
  const id = run.metadata.labels?.[INSTANCE_ID_LABEL];
  const whose = id ? `its instance id is "${id}"` : "it has no instance id";
  return condition(
    "Verified",
    "Unknown",
    "RunNotExecuted",
    `no controller executes the AnalysisRun "${run.metadata.name}"; ${whose}`,
  );
}

function verifiedOf(status: StageStatus): Condition {
  const collection = currentCollection(status);
  if (collection === undefined)
    return condition("Verified", "Unknown", "NoFreight", "there is no Freight to verify");
  const history = collection.verificationHistory ?? [];
  if (history.some(({ phase }) => phase === "Successful"))
    return condition("Verified", "True", "Verified", "the Freight has been verified");
  if (history[0] === undefined)
    return condition(
      "Verified",
      "Unknown",
      "WaitingForVerification",
      "verification starts once the Stage is healthy",
    );

  const { phase = "Pending", message } = history[0];
  const truth = FAILED_VERIFICATIONS.includes(phase) ? "False" : "Unknown";
  return condition(
    "Verified",
    truth,
    `Verification${phase}`,
    `the verification's phase is ${phase}${detail(message)}`,
  );
}

function freightSummary(status: StageStatus, { stage }: Observed): string {
  const wanted = stage.spec.requestedFreight;
  const held = wanted.flatMap(
    ({ origin }) => currentCollection(status)?.items?.[originKey(origin)]?.name ?? [],
  );
  return (wanted.length === 1 ? held[0] : undefined) ?? `${held.length}/${wanted.length} Fulfilled`;
}

function detail(message: string | undefined): string {
  return message ? `: ${message}` : "";
}

function condition(type: string, status: Condition["status"], reason: string, message: string): Condition {
  return { type, status, reason, message: conditionMessage(message) };
}
