import type { Outcome, Rollout as RolloutView, RolloutServiceService } from "@slipway/api/analysis";
import { setFreeze } from "@slipway/api/set-freeze";
import { keyOf, Rollout } from "@slipway/resources";
import { type Call, type Handlers, SharedViews } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import type { AnalysisContext } from "../../service/context.ts";
import { treeChanges } from "./changes.ts";
import { describe, latestRollout, list } from "./queries.ts";
import {
  checkedImages,
  checkedNamespace,
  checkedRef,
  checkedRevision,
  checkedTarget,
  checkedTime,
  type VerbRequest,
} from "./requests.ts";
import { aborting, promoting, undoing } from "./verbs/index.ts";
import { perform, type Verb } from "./verbs/perform.ts";
import { pause, restart, retry } from "./verbs/control.ts";
import { rightToChangeTemplate, setImages } from "./verbs/template.ts";
import { differences, type Summaries, watchedList } from "./watch-list.ts";

export function rolloutService(context: AnalysisContext): Handlers<RolloutServiceService> {
  const { cluster } = context;
  const viewing = { cluster: cluster.viewer, scope: context.scope };
  const changes = treeChanges(cluster);
  const [trees, lists] = [new SharedViews<RolloutView>(), new SharedViews<Summaries>()];
  const answer = async (request: VerbRequest, call: Call, verb: Verb): Promise<{ outcome: Outcome }> => ({
    outcome: await perform(verb, checkedTarget(request), call, context),
  });

  return {
    async getRollout(request) {
      const ref = checkedRef(request);
      return { rollout: await describe(await latestRollout(ref, viewing), viewing) };
    },

    async listRollouts(request) {
      if (request.namespace !== "") checkedNamespace(request.namespace);
      return list(request, viewing);
    },

    async *watchRollout(request, { signal }) {
      const ref = checkedRef(request);
      const { uid } = (await latestRollout(ref, viewing)).metadata;
      const views = trees.watch(
        { namespace: ref.namespace, name: uid },
        {
          onChange: (listener) => changes.on(keyOf(ref), listener),
          async read() {
            const rollout = await cluster.viewer.get(Rollout, ref);
            if (rollout?.metadata.uid !== uid)
              throw new ServerError(Status.NOT_FOUND, `Rollout "${ref.name}" was deleted`);
            return describe(rollout, viewing);
          },
        },
        signal,
      );
      for await (const rollout of views) yield { rollout };
    },

    watchRollouts(request, { signal }) {
      const namespace = request.namespace && checkedNamespace(request.namespace);
      return differences(
        namespace,
        lists.watch({ namespace }, watchedList(namespace, changes, viewing), signal),
      );
    },

    async promoteRollout(request, call) {
      return answer(request, call, promoting(request));
    },

    freezeRollouts({ freeze }, call) {
      const { client, log, history, scope } = context;
      return setFreeze(
        freeze,
        { kind: Rollout, client, log, history, isOurs: (rollout) => scope.handles(rollout) },
        call,
      );
    },

    async abortRollout(request, call) {
      return answer(request, call, aborting);
    },

    async retryRollout(request, call) {
      return answer(request, call, { name: "retry", readsStatus: true, decide: retry });
    },

    async pauseRollout(request, call) {
      return answer(request, call, { name: "pause", inGit: "set `paused: true` in git", decide: pause });
    },

    async restartRollout(request, call) {
      const at = checkedTime(request.at ?? new Date());
      return answer(request, call, {
        name: "restart",
        inGit: "change `restartAt` in git",
        decide: (subject) => restart(subject, at),
      });
    },

    async undoRollout(request, call) {
      return answer(request, call, undoing(checkedRevision(request.toRevision), cluster.live));
    },

    async setImage(request, call) {
      const images = checkedImages(request.images);
      return answer(request, call, {
        name: "set image",
        inGit: "change the image in git",
        furtherRight: rightToChangeTemplate,
        decide: (subject) => setImages(subject, images),
      });
    },
  };
}
