import { failedPrecondition, invalidArgument } from "@slipway/api/errors";
import type { Upgrade, UpgradeServiceService } from "@slipway/api/ibu";
import { type KubeClient, mergePatch } from "@slipway/kube";
import { IBU_NAME, IBU_STAGES, ImageBasedUpgrade } from "@slipway/resources";
import { type Handlers, type Logger, type Manager, SharedViews } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import type { Host } from "../host/host.ts";
import { conditionsOf, desiredStage, runningStage } from "../transitions/index.ts";
import { describe } from "../upgrades/describe.ts";

export interface ApiOptions {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly history: Manager["history"];
  readonly host?: Host;
  readonly whyInactive: () => string | undefined;
}

const REF = { name: IBU_NAME };

export function upgradeApi({
  client,
  log,
  history,
  host,
  whyInactive,
}: ApiOptions): Handlers<UpgradeServiceService> {
  async function current(): Promise<Upgrade> {
    const object = await client.get(ImageBasedUpgrade, REF);
    const isPreparing = object !== undefined && runningStage(conditionsOf(object)) === "Prep";
    // A host error is ignored here, because the object's status reports it.
    const boot = await host?.boot().catch(() => undefined);
    const precache = isPreparing ? await host?.precacheProgress().catch(() => undefined) : undefined;
    return {
      ...describe(object),
      inactiveReason: whyInactive() ?? "",
      bootedStateroot: boot?.stateroot ?? "",
      precache,
    };
  }

  const views = new SharedViews<Upgrade>();
  return {
    async getUpgrade() {
      return { upgrade: await current() };
    },

    async *watchUpgrade(_request, { signal }) {
      // It polls the API server, so that it works without the bus.
      for await (const upgrade of views.watch({}, { read: current }, signal)) yield { upgrade };
    },

    async setStage({ stage: asked, version, image }, { caller, signal }) {
      const stage = IBU_STAGES.find((each) => each.toLowerCase() === asked.toLowerCase());
      if (stage === undefined) throw invalidArgument(`the stages are ${IBU_STAGES.join(", ")}`);
      if (stage !== "Prep" && (version || image))
        throw invalidArgument("a version or an image goes with Prep only");
      const inactive = whyInactive();
      if (inactive !== undefined) throw failedPrecondition(inactive);

      const object = await client.get(ImageBasedUpgrade, REF, { signal });
      if (object?.status === undefined)
        throw new ServerError(Status.ABORTED, "the object is being made; try again");
      const { validNextStages: next = [] } = object.status;
      if (stage !== desiredStage(object) && !next.includes(stage))
        throw failedPrecondition(
          `${stage} cannot come next; ${next.length > 0 ? `${next.join(" or ")} can` : "for now, no stage can"}`,
        );

      const seed = { ...object.spec?.seedImageRef, ...(version && { version }), ...(image && { image }) };
      if (stage === "Prep" && !(seed.version && seed.image))
        throw failedPrecondition("Prep needs a seed image and its version");
      const spec = mergePatch(object.spec, {
        ...object.spec,
        stage,
        ...(stage === "Prep" && { seedImageRef: seed }),
      });
      // No precondition, because the status changes often. The CRD's rules validate the request against the latest state.
      if (spec !== undefined) {
        await client.patch(ImageBasedUpgrade, REF, { spec }, { signal });
        log.info({ user: caller.user.username, stage }, "set the stage");
        history.request(object, caller.user.username, `asked for the stage ${stage}`);
      }
      return { stage, changed: spec !== undefined };
    },
  };
}
