// What the CLI runs by itself, with the user's own client: this service's API when it cannot be used, and the commands
// that have no RPC.
import type * as api from "@slipway/api/analysis";
import { LiveReader } from "@slipway/cluster";
import type { KubeClient } from "@slipway/kube";
import {
  type AnalysisRunSpec,
  AnalysisTemplate,
  type Argument,
  ClusterAnalysisTemplate,
  type Experiment,
  keyOf,
  Rollout,
} from "@slipway/resources";
import { SharedViews } from "@slipway/service";
import { loadTemplates, mergeTemplates } from "../../templates/index.ts";
import { describeExperiment, type ExperimentView } from "./experiment.ts";
import { describe, latestRollout, list, type QueryPorts, summariesOf } from "./queries.ts";
import { checkedRef, type RolloutRef } from "./requests.ts";
import { type VerbHandlers, verbHandlers } from "./verbs/handlers.ts";
import { differences, type Summaries } from "./watch-list.ts";

type Watch<Request, Response> = (
  request: Request,
  options?: { signal?: AbortSignal },
) => AsyncIterable<Response>;
type Verbs = {
  [Name in keyof VerbHandlers]: (
    request: Parameters<VerbHandlers[Name]>[0],
  ) => ReturnType<VerbHandlers[Name]>;
};

interface DirectRollouts extends Verbs {
  getRollout(request: api.GetRolloutRequest): Promise<api.GetRolloutResponse>;
  listRollouts(request: api.ListRolloutsRequest): Promise<api.ListRolloutsResponse>;
  readonly watchRollout: Watch<api.WatchRolloutRequest, api.WatchRolloutResponse>;
  readonly watchRollouts: Watch<api.WatchRolloutsRequest, api.WatchRolloutsResponse>;
}

interface Direct {
  readonly rollouts: DirectRollouts;
  describeExperiment(experiment: Experiment): Promise<ExperimentView>;
  runSpecOf(
    template: AnalysisTemplate,
    namespace: string,
    args: readonly Argument[],
  ): Promise<AnalysisRunSpec>;
}

const NEVER = new AbortController().signal;

export function direct(client: KubeClient): Direct {
  const live = new LiveReader(client);
  return {
    rollouts: { ...queries(live), ...verbs(client, live) },
    describeExperiment: (experiment) => describeExperiment(experiment, live),

    async runSpecOf(template, namespace, args) {
      const root = {
        templateName: template.metadata.name,
        clusterScope: template.kind === ClusterAnalysisTemplate.kind,
      };
      // As in Argo Rollouts, a template that declares no args takes whichever it is given.
      const declared = {
        ...template,
        spec: { ...template.spec, args: template.spec.args ?? args.map(({ name }) => ({ name })) },
      };
      const available = await loadTemplates([root], async (name, clusterScope) => {
        if (name === root.templateName && clusterScope === root.clusterScope) return declared;
        return clusterScope
          ? live.get(ClusterAnalysisTemplate, { name })
          : live.get(AnalysisTemplate, { namespace, name });
      });
      return mergeTemplates({ templates: [root], args }, available);
    },
  };
}

function queries(live: LiveReader): Omit<DirectRollouts, keyof Verbs> {
  const ports: QueryPorts = {
    cluster: {
      get: (kind, ref) => live.get(kind, ref),
      refresh: (kind, ref) => live.get(kind, ref),
      list: (kind, query) => live.list(kind, query),
      isFresh: () => true,
    },
    scope: { decisionFor: () => ({ handled: true, reason: "the analysis service could not be asked" }) },
  };
  const look = async (ref: RolloutRef): Promise<api.Rollout> =>
    describe(await latestRollout(checkedRef(ref), ports), ports);
  async function lookAtAll(namespace: string): Promise<Summaries> {
    const summaries = await summariesOf(await live.list(Rollout, { namespace }), namespace, ports);
    return new Map(summaries.map((summary) => [keyOf(summary), summary]));
  }
  const [trees, lists] = [new SharedViews<api.Rollout>(), new SharedViews<Summaries>()];
  return {
    getRollout: async (ref) => ({ rollout: await look(ref) }),
    listRollouts: (request) => list(request, ports),
    async *watchRollout(ref, { signal = NEVER } = {}) {
      for await (const rollout of trees.watch(ref, { read: () => look(ref) }, signal)) yield { rollout };
    },
    watchRollouts: ({ namespace }, { signal = NEVER } = {}) =>
      differences(namespace, lists.watch({ namespace }, { read: () => lookAtAll(namespace) }, signal)),
  };
}

function verbs(client: KubeClient, live: LiveReader): Verbs {
  const handlers = verbHandlers({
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
  });
  // The request uses the user's own credentials, so the API server authorizes it.
  const call = { authorize: () => Promise.resolve(), caller: { user: { username: "" } }, signal: NEVER };
  return {
    promoteRollout: (request) => handlers.promoteRollout(request, call),
    abortRollout: (request) => handlers.abortRollout(request, call),
    retryRollout: (request) => handlers.retryRollout(request, call),
    pauseRollout: (request) => handlers.pauseRollout(request, call),
    restartRollout: (request) => handlers.restartRollout(request, call),
    undoRollout: (request) => handlers.undoRollout(request, call),
    setImage: (request) => handlers.setImage(request, call),
  };
}
