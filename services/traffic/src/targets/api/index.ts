import { checkAgainstGit } from "@slipway/api/argo-cd";
import type { SetWeightsRequest, TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import { isConflict } from "@slipway/kube";
import { byAge, TrafficTarget } from "@slipway/resources";
import type { Handlers, Host } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { appAt, appKey, appOf, type AppRef, targetsOf } from "../app.ts";
import type { TargetsPorts } from "../ports.ts";
import { nextEdit, targetFor } from "./set-weights.ts";
import { describeApp } from "./shares.ts";

const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const LABEL_VALUE = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const PAGE_SIZE = { standard: 100, most: 500 };
/** The reconciler writes a TrafficTarget's status after each spec change, which can conflict with the next change. */
const MAX_CONFLICTS = 20;

export function targetsApi(
  ports: TargetsPorts,
  { client, log, history }: Pick<Host, "client" | "log" | "history">,
): Handlers<TrafficTargetServiceService> {
  const { home } = ports;

  /** Read live, so that a caller who has just changed a weight never sees it as it was. */
  async function latestTargets(app: AppRef, live = home.live): Promise<TrafficTarget[]> {
    const targets = await targetsOf(app, live);
    if (targets.length > 0) return targets;
    throw new ServerError(
      Status.NOT_FOUND,
      `app "${app.name}" has no TrafficTarget in namespace "${app.namespace}"`,
    );
  }

  /** Every release is checked before the first write, so that a refusal leaves all weights as they were. */
  async function checkAll(
    targets: readonly TrafficTarget[],
    { weights, force }: SetWeightsRequest,
  ): Promise<string[]> {
    const caveats = Object.keys(weights).map((release) => {
      const object = targetFor(release, targets);
      const patch = { spec: { clusters: object.spec.clusters } };
      return checkAgainstGit(client, {
        kind: TrafficTarget,
        object,
        patch,
        inGit: "change the weights in git",
        force,
      });
    });
    return [...new Set(await Promise.all(caveats))].filter((caveat) => caveat !== undefined);
  }

  return {
    async getApp(request, { signal }) {
      const app = checkedApp(request);
      return { app: await describeApp(app, await latestTargets(app, home.viewer.live), ports, signal) };
    },

    async listApps({ namespace, pageSize, pageToken }, { signal }) {
      const within = namespace === "" ? {} : { namespace: checked("namespace", namespace, NAMESPACE) };
      const after = Buffer.from(pageToken, "base64url").toString();
      if (pageToken !== "" && appAt(after) === undefined)
        throw new ServerError(Status.INVALID_ARGUMENT, "page_token is not one that this API gave");

      const apps = new Map<string, { app: AppRef; targets: TrafficTarget[] }>();
      for (const target of (await home.viewer.list(TrafficTarget, within)).toSorted(byAge)) {
        const app = appOf(target);
        if (app && appKey(app) > after)
          apps.set(appKey(app), { app, targets: [...(apps.get(appKey(app))?.targets ?? []), target] });
      }
      const page = [...apps]
        .toSorted(([a], [b]) => (a < b ? -1 : 1))
        .slice(0, Math.min(pageSize || PAGE_SIZE.standard, PAGE_SIZE.most));
      const [last = ""] = page.length < apps.size ? (page.at(-1) ?? []) : [];
      return {
        apps: await Promise.all(page.map(([, { app, targets }]) => describeApp(app, targets, ports, signal))),
        nextPageToken: Buffer.from(last).toString("base64url"),
      };
    },

    async setWeights(request, { authorize, caller, signal }) {
      const app = checkedApp(request);
      const { namespace } = app;
      const releases = Object.keys(request.weights);
      if (releases.length === 0)
        throw new ServerError(Status.INVALID_ARGUMENT, "at least one weight is required");

      const changed = new Set<string>();
      let caveats: string[] = [];
      // Each release takes two writes at most, unless something keeps putting its weight back.
      for (let round = 0; round <= 2 * releases.length + MAX_CONFLICTS; round++) {
        const targets = await latestTargets(app);
        for (const release of releases)
          await authorize({
            verb: "patch",
            kind: TrafficTarget,
            namespace,
            name: targetFor(release, targets).metadata.name,
          });
        const edit = nextEdit(targets, request);
        if (edit === undefined) return { changed: [...changed], caveats };
        if (round === 0) caveats = await checkAll(targets, request);
        const { target, clusters } = edit;
        try {
          await home.patch(TrafficTarget, target, { spec: { clusters } }, { signal });
          changed.add(target.metadata.name);
          log.info(
            { user: caller.user.username, namespace, name: target.metadata.name, clusters },
            "set weights",
          );
          const weights = clusters.map(({ name, weight }) => `${weight} in ${name}`);
          history.request(target, caller.user.username, `set the weight to ${weights.join(", ")}`);
        } catch (error) {
          if (!isConflict(error)) throw error;
        }
      }
      throw new ServerError(
        Status.ABORTED,
        "the TrafficTargets keep changing; some weights may have been stored",
      );
    },
  };
}

function checkedApp({ namespace, name }: AppRef): AppRef {
  return {
    namespace: checked("namespace", namespace, NAMESPACE),
    name: checked("app name", name, LABEL_VALUE),
  };
}

function checked(field: string, value: string, pattern: RegExp): string {
  if (pattern.test(value)) return value;
  throw new ServerError(Status.INVALID_ARGUMENT, `${JSON.stringify(value)} is not a valid ${field}`);
}
