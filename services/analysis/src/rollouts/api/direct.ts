// The part of the API that the CLI runs by itself, with the user's own client, when it cannot reach this service.
import type * as api from "@slipway/api/analysis";
import { LiveReader } from "@slipway/cluster";
import type { KubeClient } from "@slipway/kube";
import { SharedViews } from "@slipway/service";
import { describe, latestRollout, list, type QueryPorts } from "./queries.ts";
import { checkedRef, checkedRevision, checkedTarget, type RolloutRef, type VerbRequest } from "./requests.ts";
import { aborting, undoing } from "./verbs/index.ts";
import { perform, type VerbPorts, type Verb } from "./verbs/perform.ts";

interface DirectRollouts {
  getRollout(request: api.GetRolloutRequest): Promise<api.GetRolloutResponse>;
  listRollouts(request: api.ListRolloutsRequest): Promise<api.ListRolloutsResponse>;
  watchRollout(request: api.WatchRolloutRequest): AsyncIterable<api.WatchRolloutResponse>;
  abortRollout(request: api.AbortRolloutRequest): Promise<api.AbortRolloutResponse>;
  undoRollout(request: api.UndoRolloutRequest): Promise<api.UndoRolloutResponse>;
}

export function directRollouts(client: KubeClient): DirectRollouts {
  const live = new LiveReader(client);
  const queryPorts: QueryPorts = {
    cluster: {
      get: (kind, ref) => live.get(kind, ref),
      refresh: (kind, ref) => live.get(kind, ref),
      list: (kind, query) => live.list(kind, query),
      isFresh: () => true,
    },
    scope: { decisionFor: () => ({ handled: true, reason: "the analysis service could not be asked" }) },
  };
  const verbPorts: VerbPorts = {
    client,
    cluster: {
      live,
      patch: (kind, { metadata }, patch, options) =>
        client.patch(
          kind,
          metadata,
          { ...patch, metadata: { resourceVersion: metadata.resourceVersion } },
          options,
        ),
    },
    log: { info() {} },
    history: { request() {} },
  };
  const { signal } = new AbortController();
  // The request uses the user's own credentials, so the API server authorizes it.
  const call = { authorize: () => Promise.resolve(), caller: { user: { username: "" } }, signal };

  const look = async (ref: RolloutRef): Promise<api.Rollout> =>
    describe(await latestRollout(checkedRef(ref), queryPorts), queryPorts);
  const answer = async (request: VerbRequest, verb: Verb): Promise<{ outcome: api.Outcome }> => ({
    outcome: await perform(verb, checkedTarget(request), call, verbPorts),
  });
  const views = new SharedViews<api.Rollout>();
  return {
    getRollout: async (ref) => ({ rollout: await look(ref) }),
    listRollouts: (request) => list(request, queryPorts),
    async *watchRollout(ref) {
      for await (const rollout of views.watch(ref, { read: () => look(ref) }, signal)) yield { rollout };
    },
    abortRollout: (request) => answer(request, aborting),
    undoRollout: (request) => answer(request, undoing(checkedRevision(request.toRevision), live)),
  };
}
