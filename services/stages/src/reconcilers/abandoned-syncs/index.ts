import type { Index, Reader } from "@slipway/cluster";
import { Application, keyOf, Promotion, refOf, Stage } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { stagesAuthorizedBy } from "../../clients/argo-cd/authorized-stages.ts";
import { endingPatch, isAbandoned, openRequestOf } from "./plan.ts";
import { clusterIdOf } from "../../steps/argocd/requester.ts";

const byRequestingPromotion: Index<Application> = (application) => {
  const request = openRequestOf(application);
  return request ? [request.promotion] : [];
};

/** Ends the syncs that Promotions have left behind. It starts from the Application, so it needs no Promotion to exist. */
export function abandonedSyncControllers({ cluster, events, scope }: StagesContext): Controller[] {
  /** The Application, if its operation is to be ended. */
  async function findAbandoned(key: string, reader: Reader): Promise<Application | undefined> {
    const application = await reader.get(Application, refOf(key));
    const request = application && openRequestOf(application);
    if (application === undefined || request === undefined) return undefined;

    const { identity, promotion: name } = request;
    const projects = identity
      ? [identity.project]
      : stagesAuthorizedBy(application).map(({ namespace }) => namespace);
    const found = await Promise.all(projects.map((namespace) => reader.get(Promotion, { namespace, name })));
    const duplicates = found.filter((each) => each !== undefined);
    if (!isAbandoned(request, duplicates, await clusterIdOf(cluster))) return undefined;
    for (const promotion of duplicates) {
      const stage = await reader.get(Stage, {
        namespace: promotion.metadata.namespace,
        name: promotion.spec.stage,
      });
      if (!isInShard(stage ?? promotion, scope)) return undefined;
    }
    return application;
  }

  return [
    {
      kind: Application,
      dependsOn: [Application, Promotion],
      // An abort needs no bus.
      worksWithoutBus: true,
      concurrency: 4,
      watch(wake) {
        cluster.onChange(Promotion, ({ object }) => {
          const where = { index: byRequestingPromotion, values: [object.metadata.name] };
          for (const { metadata } of cluster.peek(Application, { where })) wake(keyOf(metadata));
        });
      },
      async reconcile(key, { signal }) {
        const application = (await findAbandoned(key, cluster)) && (await findAbandoned(key, cluster.live));
        if (application === undefined) return {};
        await cluster.patch(Application, application, endingPatch(application), { signal });
        const message = `Ended the sync that Promotion ${openRequestOf(application)?.promotion} no longer waits for`;
        events.record(application, { type: "Normal", reason: "OperationTerminated", message });
        return { wrote: true };
      },
    },
  ];
}
