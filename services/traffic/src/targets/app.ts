import type { Index, Query, Reader } from "@slipway/cluster";
import {
  APP_LABEL,
  byAge,
  keyOf,
  type KubeObject,
  namespaceOf,
  refOf,
  TrafficTarget,
} from "@slipway/resources";

export interface AppRef {
  readonly namespace: string;
  /** The value of the app label. */
  readonly name: string;
}

/** No object's name has an equals sign, so an app's key is never a TrafficTarget's. */
const KEY_PREFIX = `${APP_LABEL}=`;

const byApp: Index<KubeObject> = (object) => {
  const app = appOf(object);
  return app === undefined ? [] : [appKey(app)];
};

export function appOf(object: KubeObject): AppRef | undefined {
  const name = object.metadata.labels?.[APP_LABEL];
  return name === undefined ? undefined : { namespace: namespaceOf(object), name };
}

export function appKey({ namespace, name }: AppRef): string {
  return keyOf({ namespace, name: KEY_PREFIX + name });
}

/** The app that a key stands for. Undefined for a TrafficTarget's own key. */
export function appAt(key: string): AppRef | undefined {
  const { namespace, name } = refOf(key);
  return name.startsWith(KEY_PREFIX) ? { namespace, name: name.slice(KEY_PREFIX.length) } : undefined;
}

export function inApp(app: AppRef, labels: Readonly<Record<string, string>> = {}): Query<KubeObject> {
  return {
    namespace: app.namespace,
    where: { index: byApp, values: [appKey(app)] },
    selector: { matchLabels: { [APP_LABEL]: app.name, ...labels } },
  };
}

/** Oldest first, so that every pass reports the same error. */
export async function targetsOf(app: AppRef, reader: Reader): Promise<TrafficTarget[]> {
  return (await reader.list<TrafficTarget>(TrafficTarget, inApp(app))).toSorted(byAge);
}

export function clustersOf(...targets: readonly TrafficTarget[]): string[] {
  return [...new Set(targets.flatMap(({ spec }) => spec.clusters.map(({ name }) => name)))].toSorted();
}

/** A fingerprint that changes with any edit that affects the weights, but not with a status write. */
export function specsOf(targets: readonly TrafficTarget[]): string {
  return JSON.stringify(
    targets.map(({ metadata: { uid, generation, labels } }) => [uid, generation, labels]),
  );
}
