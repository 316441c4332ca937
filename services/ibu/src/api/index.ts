import { failedPrecondition, invalidArgument } from "@slipway/api/errors";
import type { Upgrade, UpgradeServiceService } from "@slipway/api/ibu";
import { mergePatch } from "@slipway/kube";
import { IBU_NAME, IBU_STAGES, ImageBasedUpgrade } from "@slipway/resources";
import { type Handlers, type Logger, type Manager, SharedViews } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { desiredStage } from "../transitions/index.ts";
import { sharedPreflight } from "./preflight.ts";
import { readCurrent, readView, type Sources } from "./view.ts";

export interface ApiOptions extends Sources {
  readonly log: Logger;
  readonly history: Manager["history"];
}

const REF = { name: IBU_NAME };

export function upgradeApi(options: ApiOptions): Handlers<UpgradeServiceService> {
  const { client, log, history, node, whyInactive } = options;
  const read = (): Promise<Upgrade> => readView(options);
  const views = new SharedViews<Upgrade>();
  return {
    async getUpgrade() {
      return { upgrade: await read() };
    },

    async *watchUpgrade(_request, { signal }) {
      // It polls the API server, so that it works without the bus.
      for await (const upgrade of views.watch({}, { read }, signal)) yield { upgrade };
    },

    preflight: sharedPreflight(options),

    async releaseKeptData({ name }, { caller, signal }) {
      if (node === undefined) throw failedPrecondition(whyInactive() ?? "");
      const object = await client.get(ImageBasedUpgrade, REF, { signal });
      // Without the object, the history could not say who deleted the data.
      if (object === undefined) throw beingMade();
      const all = await node.host.keptData();
      const kept = all.find((each) => each.name === name);
      if (kept === undefined || !(await node.facts.release(name))) {
        const others = all.filter((each) => each !== kept).map((each) => each.name);
        const hint = others.length > 0 ? `the node keeps ${others.join(", ")}` : "the node keeps none";
        throw new ServerError(Status.NOT_FOUND, `there is no kept data named "${name}"; ${hint}`);
      }
      log.info({ user: caller.user.username, name }, "released kept data");
      history.request(object, caller.user.username, `released the kept data ${name}, in ${kept.path}`);
      return { name, path: kept.path };
    },

    async setStage({ stage: asked, version, image }, { caller, signal }) {
      const stage = IBU_STAGES.find((each) => each.toLowerCase() === asked.toLowerCase());
      if (stage === undefined) throw invalidArgument(`the stages are ${IBU_STAGES.join(", ")}`);
      if (stage !== "Prep" && (version || image))
        throw invalidArgument("a version or an image goes with Prep only");
      const inactive = whyInactive();
      if (inactive !== undefined) throw failedPrecondition(inactive);

      const { object, awaitsRestore } = await readCurrent(options);
      // The restore would overwrite the request.
      if (object?.status === undefined || awaitsRestore) throw beingMade();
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

function beingMade(): ServerError {
  return new ServerError(Status.ABORTED, "the object is being made; try again");
}
