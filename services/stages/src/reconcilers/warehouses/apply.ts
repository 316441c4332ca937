import { messageOf } from "@slipway/async";
import { isRefusedForGood } from "@slipway/kube";
import { type Draft, Freight, namespaceOf, Warehouse } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { credentialFinder } from "../../clients/credentials/find.ts";
import type { StagesContext } from "../../context.ts";
import { eventAnnotations } from "../../model/event-annotations.ts";
import { discover } from "./discover.ts";
import type { Discoveries } from "./discoveries.ts";
import { type Observed, revisionOf } from "./observe.ts";
import type { Effect } from "./plan.ts";

export async function apply(
  effect: Effect,
  { warehouse, discovery }: Observed,
  pass: Pass,
  discoveries: Discoveries,
  context: StagesContext,
): Promise<Outcome<Observed, string> | void> {
  const { key, signal, log } = pass;
  switch (effect.kind) {
    case "createFreight":
      return createFreight(effect.draft, pass, context).catch((error: unknown) => {
        if (!isRefusedForGood(error)) throw error;
        return { rejection: messageOf(error) };
      });
    case "patchStatus":
      try {
        await context.cluster.patch(
          Warehouse,
          warehouse,
          { status: effect.patch },
          { subresource: "status", signal },
        );
      } catch (error) {
        if (!isRefusedForGood(error) || discovery?.state !== "found") throw error;
        discoveries.reject(key, `what was found cannot be stored: ${messageOf(error)}`);
        return { wakeAt: undefined };
      }
      if (discovery?.state === "failed") log.warn({ cause: discovery.message }, "the discovery failed");
      return;
    case "forgetDiscovery":
      return discoveries.forget(key);
    case "discover": {
      const { spec, refresh, before } = effect;
      const project = namespaceOf(warehouse);
      const options = {
        project,
        revision: revisionOf(warehouse),
        findCredential: credentialFinder(context, project),
        before,
        settings: context.settings,
      };
      return discoveries.start(
        key,
        {
          revision: options.revision,
          refresh,
          intervalMs: spec.intervalMs,
          run: (limit) =>
            discover(spec, {
              ...options,
              offload: context.workers.offloadFor(warehouse.metadata, limit),
              signal: limit,
            }),
        },
        signal,
      );
    }
  }
}

/** The Event is about the new Freight, and needs the UID that the API server gives it. */
async function createFreight(
  draft: Draft<Freight>,
  { signal, log }: Pass,
  { cluster, events }: StagesContext,
): Promise<void> {
  const freight = await cluster.create(Freight, draft, { signal });
  const { alias = "", metadata, origin } = freight;
  log.info({ freight: metadata.name, alias }, "created Freight");
  events.record(freight, {
    type: "Normal",
    reason: "FreightCreated",
    message: `Warehouse ${origin.name} created Freight ${alias}`,
    annotations: eventAnnotations({
      project: namespaceOf(freight),
      "freight-name": metadata.name,
      "freight-alias": alias,
    }),
  });
}
