import type { Change, ClusterView } from "@slipway/cluster";
import {
  AppPod,
  EndpointSlice,
  keyOf,
  type KubeObject,
  refOf,
  Rollout,
  Service,
  TrafficTarget,
} from "@slipway/resources";
import { serviceKeyOf } from "@slipway/routers/pods";
import type { Wake } from "@slipway/runtime";
import { appKey, appOf, clustersOf, inApp } from "./app.ts";
import type { TargetsPorts } from "./ports.ts";

export function watch({ home, remotes, scope }: TargetsPorts, wake: Wake): void {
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
    view.onChange(AppPod, wakeApps);
    view.onChange(Service, wakeApps);
    view.onChange(EndpointSlice, ({ object }) =>
      wakeAppOf(view.peekAt(Service, refOf(serviceKeyOf(object)))),
    );
  }

  remotes.listen(watchCluster, (cluster) =>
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
