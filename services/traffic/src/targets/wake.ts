import type { Change, ClusterView } from "@slipway/cluster";
import {
  APP_LABEL,
  Cluster,
  EndpointSlice,
  keyOf,
  type KubeObject,
  Pod,
  refOf,
  Rollout,
  Service,
  TrafficTarget,
} from "@slipway/resources";
import type { Controller, Wake } from "@slipway/runtime";
import { serviceKeyOf } from "../pods/endpoints.ts";
import { appAt, appKey, appOf, clustersOf, inApp } from "./app.ts";
import type { TargetsContext } from "./ports.ts";
import { lacksLabel } from "./core/weights.ts";
import { reconcileApp, report, specsOf } from "./reconcile.ts";

const INPUTS = [TrafficTarget, Cluster];

/** The unit of work is the app. A pass over a TrafficTarget's own key only hands over to its app's. */
export function targetsController(context: TargetsContext): Controller {
  const { home, scope } = context;
  /** Only in memory: forgetting it makes a drain wait longer, never less. */
  const lastEdits = new Map<
    string,
    { readonly specs: string; readonly term: AbortSignal; readonly at: number }
  >();
  let wakeKey: Wake = () => {};

  function sinceUnchanged(key: string, targets: readonly TrafficTarget[], term: AbortSignal): number {
    const [specs, last] = [specsOf(targets), lastEdits.get(key)];
    const edit = last?.specs === specs && last.term === term ? last : { specs, term, at: Date.now() };
    if (targets.length === 0) lastEdits.delete(key);
    else lastEdits.set(key, edit);
    return edit.at;
  }

  return {
    kind: TrafficTarget,
    dependsOn: INPUTS,
    worksWithoutBus: false,
    concurrency: 32,
    shareOf(target) {
      const app = appOf(target);
      return app === undefined ? keyOf(target.metadata) : appKey(app);
    },

    watch(wake) {
      wakeKey = wake;
      registerWakeUps(context, wake);
    },

    async reconcile(key, pass) {
      if (!home.isFresh(INPUTS)) return {};
      const app = appAt(key);
      if (app !== undefined)
        return reconcileApp(app, (targets) => sinceUnchanged(key, targets, pass.signal), context, pass);

      const target = await home.get(TrafficTarget, refOf(key));
      const owner = target && appOf(target);
      if (owner !== undefined) wakeKey(appKey(owner));
      else if (target && scope.handles(target))
        await report([target], { fault: lacksLabel(target, APP_LABEL) }, context, pass);
      return {};
    },
  };
}

function registerWakeUps({ home, links, scope }: TargetsContext, wake: Wake): void {
  function wakeTargets(targets: readonly TrafficTarget[]): void {
    for (const { metadata } of targets) wake(keyOf(metadata));
  }

  function wakeAppOf(object: KubeObject | undefined): void {
    const app = object && appOf(object);
    if (app !== undefined && home.peek(TrafficTarget, inApp(app)).length > 0) wake(appKey(app));
  }

  /** An object that moves to another app changes both. */
  function wakeApps({ before, after }: Change<KubeObject>): void {
    wakeAppOf(before);
    wakeAppOf(after);
  }

  function watchCluster(view: ClusterView): void {
    view.onChange(Pod, wakeApps);
    view.onChange(Service, wakeApps);
    view.onChange(EndpointSlice, ({ object }) =>
      wakeAppOf(view.peekAt(Service, refOf(serviceKeyOf(object)))),
    );
  }

  links.listen(watchCluster, (cluster) =>
    wakeTargets(home.peek(TrafficTarget).filter((target) => clustersOf(target).includes(cluster))),
  );
  scope.onChange(() => wakeTargets(home.peek(TrafficTarget)));
  home.onChange(TrafficTarget, ({ before }) => {
    const app = before && appOf(before);
    if (app !== undefined) wake(appKey(app));
  });
  home.onChange(Rollout, ({ object, before, after }) => {
    if (before?.metadata.generation !== after?.metadata.generation)
      wakeTargets(home.peek(TrafficTarget, { namespace: object.metadata.namespace }));
  });
}
