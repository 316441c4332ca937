import type { DraftMeta, KubeObject, StringMap } from "@slipway/resources";

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: DraftMeta;
  readonly spec?: unknown;
}

/** One object of the output. */
export interface Document {
  readonly comment: string;
  readonly object: Manifest;
}

const SET_BY_OTHERS =
  /^(kubectl\.kubernetes\.io\/last-applied-configuration|autoscaling\.alpha\.kubernetes\.io\/(conditions|current-metrics))$/;

/** An existing object with another spec, and without what the API server added to it. */
export function changed(object: KubeObject, spec: unknown, comment: string, added: StringMap = {}): Document {
  const { apiVersion, kind, metadata } = object;
  const annotations = { ...keysOf(metadata.annotations, (key) => !SET_BY_OTHERS.test(key)), ...added };
  return {
    comment: `Changed: ${comment}`,
    object: {
      apiVersion,
      kind,
      metadata: metadataBeside(object, metadata.name, metadata.labels, annotations),
      spec,
    },
  };
}

export function metadataBeside(
  { metadata: { namespace } }: KubeObject,
  name: string,
  labels: StringMap = {},
  annotations: StringMap = {},
): DraftMeta {
  return {
    name,
    ...(namespace && { namespace }),
    ...(Object.keys(labels).length > 0 && { labels }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
}

export function keysOf(map: StringMap = {}, isWanted: (key: string) => boolean): StringMap {
  return Object.fromEntries(Object.entries(map).filter(([key]) => isWanted(key)));
}

/** `nameOf` gives the valid name for a wish. A number is added until no existing object has it. */
export function freeName(
  wanted: string,
  existing: readonly KubeObject[],
  nameOf: (wanted: string) => string,
): string {
  const taken = new Set(existing.map(({ metadata }) => metadata.name));
  for (let number = 1; ; number++) {
    const name = nameOf(number === 1 ? wanted : `${wanted}-${number}`);
    if (!taken.has(name)) return name;
  }
}
