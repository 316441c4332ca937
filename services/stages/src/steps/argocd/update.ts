import { Application, KARGO, keyOf, namespaceOf, type Promotion } from "@slipway/resources";
import { z } from "zod";
import { stagesAuthorizedBy } from "../../clients/argo-cd/authorized-stages.ts";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { defineStep, type Outcome, type StepContext } from "../step.ts";
import { clusterIdOf, requesterFor } from "./requester.ts";
import { type SourceUpdate, sourceUpdate, wantedOf } from "./sources.ts";
import { decide, operationPatch, requestPatch, resolvedRevisions } from "./sync.ts";
import {
  type ApplicationTarget,
  ARGOCD_TIMEOUT_MS,
  findApplications,
  isNamedOneWay,
  ONE_WAY,
  targetFields,
} from "./targets.ts";

const entry = z
  .strictObject({ ...targetFields, sources: z.array(sourceUpdate).max(100).default([]) })
  .refine(isNamedOneWay, ONE_WAY);

type Entry = ApplicationTarget & { readonly sources: readonly SourceUpdate[] };

/** By the Application's key. It is the step's output while that runs. */
const syncsRequested = z.record(z.string(), z.number()).catch({});

export const argocdUpdate = defineStep({
  config: z.strictObject({ apps: z.array(entry).min(1) }),
  timeoutMs: ARGOCD_TIMEOUT_MS,
  run({ apps }, context) {
    const entries = apps.map((app) => ({
      ...app,
      namespace: app.namespace || context.settings.argocdNamespace,
    }));
    context.wakeOn(entries);
    const tries = new Map(Object.entries(syncsRequested.parse(context.earlierOutput?.["syncsRequested"])));
    return retryApiCall(() => update(entries, tries, context), context.signal);
  },
});

async function update(
  entries: readonly Entry[],
  tries: Map<string, number>,
  context: StepContext,
): Promise<Outcome> {
  const { promotion, alias, cluster, events, signal } = context;
  const requester = requesterFor(promotion, alias, await clusterIdOf(cluster));
  const actor = promotion.metadata.annotations?.[KARGO.createActor] || undefined;
  // Every Application is checked before any is changed.
  const plans = (await select(entries, context)).map(({ application, updates }) => {
    const wanted = wantedOf(application, updates);
    return {
      application,
      wanted,
      decision: decide(application, wanted, requester, tries.get(keyOf(application.metadata)) ?? 0),
    };
  });
  for (const { application, decision } of plans)
    if (decision.kind === "failed")
      throw new Error(`Application ${keyOf(application.metadata)} ${decision.why}`);

  for (const { application, wanted, decision } of plans) {
    if (decision.kind !== "request" && decision.kind !== "prune") continue;
    const patch =
      decision.kind === "prune"
        ? operationPatch(application, decision.sync, requester, actor)
        : requestPatch(application, wanted, requester, actor);
    const patched = await cluster.patch(Application, application, patch, { signal });
    if (decision.kind === "request") tries.set(keyOf(application.metadata), decision.tries);
    const message = `Promotion ${requester.promotion} initiated a sync`;
    events.record(patched, { type: "Normal", reason: "OperationStarted", message });
  }

  const waiting = plans.flatMap(({ application, decision }) =>
    decision.kind === "done"
      ? []
      : `Application ${keyOf(application.metadata)} ${decision.kind === "wait" ? decision.why : "is syncing"}`,
  );
  const output = { syncsRequested: Object.fromEntries(tries) };
  if (waiting.length > 0) return { status: "Running", message: waiting.join("; "), output };
  const apps = plans.map(({ application, wanted }) => ({
    name: application.metadata.name,
    namespace: application.metadata.namespace,
    desiredRevisions: resolvedRevisions(application, wanted),
  }));
  return { status: "Succeeded", healthCheck: { uses: "argocd-update", config: { apps } } };
}

/** Each Application once, whole and live, with the updates of every entry that selects it. */
async function select(
  entries: readonly Entry[],
  { promotion, cluster, client, signal }: StepContext,
): Promise<{ application: Application; updates: SourceUpdate[] }[]> {
  const selected = new Map<string, { application: Application; updates: SourceUpdate[] }>();
  for (const target of entries) {
    const found = await findApplications(target, cluster.live);
    const whole = await Promise.all(
      found.map(({ metadata }) => client.get(Application, metadata, { signal })),
    );
    const authorized = whole.flatMap((application) =>
      application && authorizes(application, promotion) ? application : [],
    );
    if (authorized.length === 0) {
      const names = found.map(({ metadata }) => keyOf(metadata)).join(", ");
      const which =
        target.name === undefined ? "no selected Application lists" : `Application ${names} does not list`;
      throw new Error(`${which} ${stageIdOf(promotion)} in its annotation ${KARGO.authorizedStage}`);
    }
    for (const application of authorized) {
      const key = keyOf(application.metadata);
      selected.set(key, { application, updates: [...(selected.get(key)?.updates ?? []), ...target.sources] });
    }
  }
  return [...selected.values()];
}

function authorizes(application: Application, promotion: Promotion): boolean {
  return stagesAuthorizedBy(application).some(
    ({ namespace, name }) => `${namespace}:${name}` === stageIdOf(promotion),
  );
}

function stageIdOf(promotion: Promotion): string {
  return `${namespaceOf(promotion)}:${promotion.spec.stage}`;
}
