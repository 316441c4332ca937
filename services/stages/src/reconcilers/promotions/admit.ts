import { ExprError } from "@slipway/expr";
import { ApiError } from "@slipway/kube";
import { Freight, KARGO_WEBHOOK, namespaceOf, Promotion, Stage } from "@slipway/resources";
import type { StagesContext } from "../../context.ts";
import { unsupportedCredential } from "../../clients/credentials/find.ts";
import { renderTemplate, withReads } from "../../expressions/index.ts";
import { Secrets } from "../../expressions/secrets.ts";
import { candidateFor } from "../stages/availability.ts";
import { observe } from "../stages/observe.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { admissionPatch, collectionFor, referenceTo, targetOf } from "./admission.ts";
import { isOvertaken, isAutomatic } from "./overtaken.ts";
import { validateStep } from "./validation.ts";
import { readTasks } from "./read-tasks.ts";
import { storeStatus, withRefreshHandled } from "./store.ts";
import { environmentOf, type Subject } from "./environment.ts";
import { type NamedStep, snapshotIn, snapshotOf } from "./tasks.ts";

/** Takes a new Promotion to Pending, or deletes one that is no longer wanted. Throws a `TerminalError` for one that cannot run. */
export async function admit(
  promotion: Promotion,
  context: StagesContext,
  signal: AbortSignal,
): Promise<void> {
  const { cluster } = context;
  const { stage, freight, allFreight } = await readTarget(promotion, context);
  if (isAutomatic(promotion) && isOvertaken(promotion, await observe(stage, cluster, cluster), Date.now())) {
    await cluster.delete(Promotion, promotion, { signal });
    const message = `Deleted Promotion ${promotion.metadata.name}, which is marked as automatic and is no longer due`;
    return context.events.record(stage, { type: "Normal", reason: "PromotionOvertaken", message });
  }
  const isKargos = await isAdmittedByKargo(context, signal);
  const snapshot = isKargos ? snapshotIn(promotion) : snapshotOf(stage, await readTasks(stage, cluster));
  const status = { ...withRefreshHandled(promotion), phase: "Pending", freight: referenceTo(freight) };

  const subject = {
    promotion: { ...promotion, spec: { ...promotion.spec, ...snapshot } },
    status: { ...status, freightCollection: collectionFor(stage, freight) },
    stage,
    secrets: new Secrets(),
  };
  for (const step of snapshot.steps) {
    const refusal = validateStep(step) ?? (await validateCredential(step, subject, context, signal));
    if (refusal) throw new TerminalError(subject.secrets.mask(`step ${step.as}: ${refusal}`));
  }

  const candidate = candidateFor(stage, freight.origin, allFreight, Date.now());
  const { spec, ...marks } = admissionPatch(promotion, { stage, freight, candidate, snapshot });
  const patch = isKargos ? marks : { ...marks, spec };
  const admitted = await cluster.patch(Promotion, promotion, patch, { signal }).catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 422
      ? new TerminalError(error.message, { cause: error })
      : error;
  });
  await storeStatus(admitted, status, context, signal);
}

/** Reads live, since a Promotion is often created a moment after what it needs, and a refusal is final. */
export async function readTarget(
  promotion: Promotion,
  { cluster }: StagesContext,
): Promise<{ stage: Stage; freight: Freight; allFreight: Freight[] }> {
  const namespace = namespaceOf(promotion);
  const { stage: stageName, freight: freightName } = promotion.spec;
  const [stage] = await Promise.all([
    cluster.refresh(Stage, { namespace, name: stageName }),
    freightName && cluster.refresh(Freight, { namespace, name: freightName }),
  ]);
  if (stage === undefined) throw new TerminalError(`Stage ${stageName} does not exist`);
  const allFreight = await (freightName ? cluster : cluster.live).list(Freight, { namespace });
  return { stage, freight: targetOf(promotion, stage, allFreight, Date.now()), allFreight };
}

/** Kargo's webhook fails closed and heeds no shard. So it has given every Promotion its Stage's steps, and lets nobody change them. */
async function isAdmittedByKargo({ client }: StagesContext, signal: AbortSignal): Promise<boolean> {
  const { kind, ...selectors } = KARGO_WEBHOOK;
  return (await client.list(kind, { ...selectors, signal })).length > 0;
}

async function validateCredential(
  step: NamedStep,
  subject: Subject,
  context: StagesContext,
  signal: AbortSignal,
): Promise<string | undefined> {
  const template = step.config?.["repoURL"];
  if (typeof template !== "string") return undefined;
  const environment = environmentOf(step, subject, context, signal);
  const repoURL = await withReads(() => renderTemplate(template, environment())).catch((error: unknown) => {
    // It may need an earlier step's output. The step itself will then refuse the credential.
    if (!(error instanceof ExprError)) throw error;
  });
  if (typeof repoURL !== "string") return undefined;
  return unsupportedCredential(context, namespaceOf(subject.promotion), "git", repoURL);
}
