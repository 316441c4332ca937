import { messageOf } from "@slipway/async";
import type { ClusterView, Reader } from "@slipway/cluster";
import {
  Freight,
  isDeleting,
  type Kind,
  type KubeObject,
  Namespace,
  Promotion,
  refOf,
  Stage,
} from "@slipway/resources";
import type { Controller, ControllerPass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { expired, HOUR_MS, type Retention } from "./plan.ts";
import { membershipError } from "../projects/membership.ts";

export function cleanUpController({ cluster, scope, settings }: StagesContext): Controller {
  return {
    kind: Namespace,
    dependsOn: [Namespace],
    worksWithoutBus: false,
    concurrency: 1,
    watch() {},
    async reconcile(key, pass) {
      const { name } = refOf(key);
      if (!scope.handlesUnlabelledIn(name) || (await membershipError(name, cluster))) return {};
      const now = Date.now();
      await cleanUp(name, { cluster, retention: settings, now }, pass);
      return { wakeAt: now + HOUR_MS };
    },
  };
}

/** Deletes one Project's expired Promotions and Freight. What cannot be deleted waits for the next time. */
export async function cleanUp(
  namespace: string,
  {
    cluster,
    retention,
    now,
  }: { readonly cluster: ClusterView; readonly retention: Retention; readonly now: number },
  { signal, log }: Pick<ControllerPass, "signal" | "log">,
): Promise<void> {
  async function plan(reader: Reader): Promise<(readonly [Kind, KubeObject])[]> {
    const [stages, promotions, freight] = await Promise.all([
      reader.list(Stage, { namespace }),
      reader.list(Promotion, { namespace }),
      reader.list(Freight, { namespace }),
    ]);
    const found = expired({ stages, promotions, freight }, retention, now);
    return [
      ...found.promotions.map((each) => [Promotion, each] as const),
      ...found.freight.map((each) => [Freight, each] as const),
    ].filter(([, object]) => !isDeleting(object));
  }

  // The cache only says whether it is worth asking the API server.
  if ((await plan(cluster)).length === 0) return;
  for (const [kind, object] of await plan(cluster.live)) {
    const subject = { expired: `${kind.kind} ${object.metadata.name}` };
    try {
      await cluster.delete(kind, object, { signal });
      log.info(subject, "cleaned up");
    } catch (error) {
      signal.throwIfAborted();
      log.warn({ ...subject, cause: messageOf(error) }, "cannot clean up");
    }
  }
}
