import type { Reader } from "@slipway/cluster";
import type { KubeObject } from "@slipway/resources";

export function versionOf({ metadata }: KubeObject): string {
  return `${metadata.uid}/${metadata.resourceVersion}`;
}

/** Adds the version of each object that is read by name. Those that are listed can be thousands of pods. */
export function notingVersions(reader: Reader, versions: Set<string>): Reader {
  return {
    list: (kind, query) => reader.list(kind, query),
    async get(kind, ref) {
      const object = await reader.get(kind, ref);
      if (object !== undefined) versions.add(versionOf(object));
      return object;
    },
  };
}
