import { EventEmitter } from "node:events";
import type { ClusterView } from "@slipway/cluster";
import {
  AnalysisRun,
  controllerOf,
  Experiment,
  keyOf,
  type Kind,
  type KubeObject,
  ReplicaSet,
  Rollout,
  RoutedPod,
} from "@slipway/resources";
import { owningRollout } from "../wake.ts";

/** Tells when a Rollout, or anything under it, changes. Each method returns a function that removes the listener. */
export interface TreeChanges {
  on(key: string, listener: () => void): () => void;
  onAny(listener: (key: string) => void): () => void;
}

const ANY = Symbol("any");

/** Other pods are not watched. A view finds their changes when their set's status follows, or at its next poll. */
const MEMBERS: readonly Kind[] = [ReplicaSet, RoutedPod, Experiment, AnalysisRun];
const INTERMEDIARIES: readonly Kind[] = [ReplicaSet, Experiment];

/** Each change is traced to its Rollout once, so its cost does not grow with the number of watch streams. */
export function treeChanges(cluster: Pick<ClusterView, "onChange" | "peekAt">): TreeChanges {
  const changes = new EventEmitter().setMaxListeners(0);

  function rolloutAbove(object: KubeObject): string | undefined {
    const owner = controllerOf(object);
    const kind = INTERMEDIARIES.find((each) => each.kind === owner?.kind);
    const parent = owner && kind && cluster.peekAt(kind, { ...object.metadata, name: owner.name });
    return owningRollout(parent ?? object);
  }

  function announce(key: string): void {
    changes.emit(key);
    changes.emit(ANY, key);
  }

  function on(topic: string | symbol, listener: (key: string) => void): () => void {
    changes.on(topic, listener);
    return () => changes.off(topic, listener);
  }

  cluster.onChange(Rollout, ({ object }) => announce(keyOf(object.metadata)));
  for (const kind of MEMBERS) {
    cluster.onChange(kind, ({ object }) => {
      const key = rolloutAbove(object);
      if (key !== undefined) announce(key);
    });
  }
  return { on, onAny: (listener) => on(ANY, listener) };
}
