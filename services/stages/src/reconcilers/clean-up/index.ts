import { messageOf } from "@slipway/async";
import { Freight, Namespace, Promotion, refOf, Stage } from "@slipway/resources";
import type { Reconciler } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { membershipError } from "../projects/membership.ts";
import { type Deletion, plan, type ProjectObjects } from "./plan.ts";

/** Deletes each Project's expired Promotions and Freight. What cannot be deleted is tried again in an hour. */
export function cleanUpReconciler({
  cluster,
  scope,
  settings,
}: StagesContext): Reconciler<ProjectObjects, Deletion> {
  return {
    kind: Namespace,
    dependsOn: [Namespace],
    whileStale: "hold",
    concurrency: 1,
    async observe({ key, reader }) {
      const { name: namespace } = refOf(key);
      if (!scope.handlesUnlabelledIn(namespace) || (await membershipError(namespace, reader)))
        return undefined;
      const [stages, promotions, freight] = await Promise.all([
        reader.list(Stage, { namespace }),
        reader.list(Promotion, { namespace }),
        reader.list(Freight, { namespace }),
      ]);
      return { stages, promotions, freight };
    },
    plan: (observed, now) => plan(observed, settings, now),
    async apply({ kind, object }, _observed, { signal, log }) {
      const subject = { expired: `${kind.kind} ${object.metadata.name}` };
      try {
        await cluster.delete(kind, object, { signal });
        log.info(subject, "cleaned up");
      } catch (error) {
        signal.throwIfAborted();
        log.warn({ ...subject, cause: messageOf(error) }, "cannot clean up");
      }
    },
  };
}
