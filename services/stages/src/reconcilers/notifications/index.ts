import type { Audience, Notifier } from "@slipway/notify";
import { Freight, Promotion, refOf, Stage } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { notificationsBetween, REASONS } from "../stages/notifications.ts";

export const STAGE_AUDIENCE: Audience = { noun: "stage", reasons: REASONS };

/**
 * Has the Stage controller announce what each of its passes changed. Every replica sees a Stage change, but only the
 * one whose pass changed it speaks, and a restart finds nothing to say.
 */
export function announcing(
  controller: Controller,
  { cluster }: StagesContext,
  notifier: Notifier,
): Controller {
  if (controller.kind !== Stage) return controller;
  return {
    ...controller,
    async reconcile(key, pass) {
      const ref = refOf(key);
      const before = cluster.peekAt(Stage, ref);
      function announce(): void {
        const after = cluster.peekAt(Stage, ref);
        if (after === undefined || before?.metadata.uid !== after.metadata.uid) return;
        const news = notificationsBetween(before.status ?? {}, after, {
          promotion: (name) => cluster.peekAt(Promotion, { ...ref, name }),
          freight: (name) => cluster.peekAt(Freight, { ...ref, name }),
        });
        for (const notice of news) notifier.announce(after, notice);
      }

      // A pass stores the status before it reports an effect that failed.
      const result = await controller.reconcile(key, pass).catch((error: unknown) => {
        announce();
        throw error;
      });
      if (result.wrote) announce();
      return result;
    },
  };
}
