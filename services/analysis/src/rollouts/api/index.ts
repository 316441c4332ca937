import type { Rollout as RolloutView, RolloutServiceService } from "@slipway/api/analysis";
import { setFreeze } from "@slipway/api/set-freeze";
import { keyOf, Rollout } from "@slipway/resources";
import { type Handlers, SharedViews } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import type { AnalysisContext } from "../../service/context.ts";
import { treeChanges } from "./changes.ts";
import { describe, latestRollout, list } from "./queries.ts";
import { checkedNamespace, checkedRef } from "./requests.ts";
import { verbHandlers } from "./verbs/handlers.ts";
import { differences, type Summaries, watchedList } from "./watch-list.ts";

export function rolloutService(context: AnalysisContext): Handlers<RolloutServiceService> {
  const { cluster } = context;
  const viewing = { cluster: cluster.viewer, scope: context.scope };
  const changes = treeChanges(cluster);
  const [trees, lists] = [new SharedViews<RolloutView>(), new SharedViews<Summaries>()];

  return {
    ...verbHandlers(context),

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

    freezeRollouts({ freeze }, call) {
      const { client, log, history, scope } = context;
      return setFreeze(
        freeze,
        { kind: Rollout, client, log, history, isOurs: (rollout) => scope.handles(rollout) },
        call,
      );
    },
  };
}
