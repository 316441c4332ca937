/** A model of the Kubernetes client as it is on the wire, where times are strings. */
export type Wire<T> = T extends Date
  ? string
  : T extends readonly (infer Item)[]
    ? readonly Wire<Item>[]
    : T extends object
      ? { readonly [Key in keyof T]: Wire<T[Key]> }
      : T;

export type StringMap = Readonly<Record<string, string>>;

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
  readonly blockOwnerDeletion?: boolean;
}

/** The metadata that a client chooses. */
export interface DraftMeta {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly finalizers?: readonly string[];
  readonly ownerReferences?: readonly OwnerReference[];
}

/** The metadata of an object that the API server has stored. */
export interface ObjectMeta extends DraftMeta {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly creationTimestamp: string;
  readonly generation?: number;
  readonly deletionTimestamp?: string;
}

export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

/** An object to create. The client fills in `apiVersion` and `kind`. */
export type Draft<T extends KubeObject> = Omit<T, keyof KubeObject> & { readonly metadata: DraftMeta };

/** Names an object. The namespace is absent or empty for a cluster-scoped kind. */
export interface Ref {
  readonly namespace?: string | undefined;
  readonly name: string;
}

/** `namespace/name`, the key of an object in caches and work queues. */
export function keyOf({ namespace = "", name }: Ref): string {
  return `${namespace}/${name}`;
}

export function refOf(key: string): { readonly namespace: string; readonly name: string } {
  const slash = key.indexOf("/");
  return { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? "";
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller === true);
}

export function isControlledBy(object: KubeObject, owner: KubeObject): boolean {
  return controllerOf(object)?.uid === owner.metadata.uid;
}

export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return {
    apiVersion,
    kind,
    name: metadata.name,
    uid: metadata.uid,
    controller: true,
    blockOwnerDeletion: true,
  };
}

export function isDeleting({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

/** Oldest first. Creation times have whole seconds, so names break the ties. */
export function byAge({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return (
    Date.parse(a.creationTimestamp) - Date.parse(b.creationTimestamp) ||
    a.name.localeCompare(b.name, "en", { numeric: true })
  );
}

/** RFC 3339 in whole seconds, as Kubernetes stores times. */
export function timestamp(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, -".000Z".length)}Z`;
}
