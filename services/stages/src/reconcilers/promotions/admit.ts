import { messageOf } from "@slipway/async";
import { isRefusedForGood } from "@slipway/kube";
import { KARGO_WEBHOOK, namespaceOf, Promotion } from "@slipway/resources";
import type { StagesContext } from "../../context.ts";
import { unsupportedCredential } from "../../clients/credentials/find.ts";
import { Secrets } from "../../expressions/secrets.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { admissionPatch, type Admitted, changesNothing, collectionFor, referenceTo } from "./admission.ts";
import { isDecidedEarly, validateStep, whyUnsupported } from "./validation.ts";
import { isToRun } from "./attempt.ts";
import { readTasks } from "./read-tasks.ts";
import { withRefreshHandled } from "./status.ts";
import { storeStatus } from "./store.ts";
import { evaluatorOf, type Subject } from "./scope.ts";
import { type NamedStep, type Snapshot, snapshotIn, snapshotOf } from "./tasks.ts";

/** Takes a new Promotion to Pending. Throws a `TerminalError` for one that cannot run. */
export async function admit(
  promotion: Promotion,
  { stage, freight, candidate }: Omit<Admitted, "snapshot">,
  context: StagesContext,
  signal: AbortSignal,
): Promise<void> {
  const { cluster } = context;
  const admitted = { stage, freight, candidate };
  const { snapshot, isFixed } = await stepsFor(promotion, admitted, context, signal);
  const status = { ...withRefreshHandled(promotion), phase: "Pending", freight: referenceTo(freight) };

  const subject = {
    promotion: { ...promotion, spec: { ...promotion.spec, ...snapshot } },
    status: { ...status, freightCollection: collectionFor(stage, freight) },
    stage,
    secrets: new Secrets(),
  };
  await requireRunnable(snapshot.steps, subject, context, signal);

  const { spec, ...marks } = admissionPatch(promotion, { ...admitted, snapshot });
  const patch = isFixed ? marks : { ...marks, spec };
  // Slipway's own are complete from the start. The status write's precondition shows that this one still is.
  const complete = changesNothing(patch, promotion)
    ? promotion
    : await cluster.patch(Promotion, promotion, patch, { signal }).catch((error: unknown) => {
        throw isRefusedForGood(error) ? new TerminalError(messageOf(error), { cause: error }) : error;
      });
  await storeStatus(complete, status, context, signal);
}

/** The Stage's steps, or those that Kargo's webhook has fixed. If they are the same, it does not matter which. */
async function stepsFor(
  promotion: Promotion,
  admitted: Omit<Admitted, "snapshot">,
  context: StagesContext,
  signal: AbortSignal,
): Promise<{ readonly snapshot: Snapshot; readonly isFixed: boolean }> {
  const { stage } = admitted;
  const reading = readTasks(stage, context.cluster).then((tasks) => snapshotOf(stage, tasks));
  const snapshot = await reading.catch(() => undefined);
  if (snapshot && changesNothing(admissionPatch(promotion, { ...admitted, snapshot }).spec, promotion.spec))
    return { snapshot, isFixed: true };
  const isFixed = await isAdmittedByKargo(context, signal);
  return { snapshot: isFixed ? snapshotIn(promotion) : await reading, isFixed };
}

/** Throws a `TerminalError` that names the first step that cannot run. */
export async function requireRunnable(
  steps: readonly NamedStep[],
  subject: Omit<Subject, "step">,
  context: StagesContext,
  signal: AbortSignal,
): Promise<void> {
  for (const step of steps) {
    const error = validateStep(step) ?? (await validateIfRun({ ...subject, step }, context, signal));
    if (error) throw new TerminalError(subject.secrets.mask(`step ${step.as}: ${error}`));
  }
}

/** Kargo's webhook fails closed and heeds no shard. So it has given every Promotion its Stage's steps, and lets nobody change them. */
async function isAdmittedByKargo({ client }: StagesContext, signal: AbortSignal): Promise<boolean> {
  const { kind, ...selectors } = KARGO_WEBHOOK;
  return (await client.list(kind, { ...selectors, signal })).length > 0;
}

/** What Slipway lacks is refused before the first step, unless the step's `if` may skip it. */
async function validateIfRun(
  subject: Subject,
  context: StagesContext,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { step } = subject;
  const error = whyUnsupported(step) ?? (await validateCredential(subject, context, signal));
  if (error === undefined || !step.if) return error;
  if (!isDecidedEarly(step)) return undefined;
  return (await isToRun(subject, context, signal).catch(() => false)) ? error : undefined;
}

async function validateCredential(
  subject: Subject,
  context: StagesContext,
  signal: AbortSignal,
): Promise<string | undefined> {
  const template = subject.step.config?.["repoURL"];
  if (typeof template !== "string") return undefined;
  const [rendered] = await evaluatorOf(subject, context, signal)
    .render([template])
    .catch((error: Error) => {
      // It may need an earlier step's output. The step itself will then refuse the credential, or give this error.
      if (error.name === "ExprError" || error.name === "TaskLimitError") return [];
      throw error;
    });
  const repoURL = rendered?.value;
  if (typeof repoURL !== "string") return undefined;
  return unsupportedCredential(context, namespaceOf(subject.promotion), "git", repoURL);
}
