import type { KubeObject, ObjectMeta } from "@slipway/resources";

export const KEY = "shop/web";

/** The object at `KEY`, at one version. */
export function version(resourceVersion: number, metadata: Partial<ObjectMeta> = {}): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Thing",
    metadata: {
      namespace: "shop",
      name: "web",
      uid: "first",
      creationTimestamp: "2025-01-01T00:00:00Z",
      resourceVersion: String(resourceVersion),
      ...metadata,
    },
  };
}
