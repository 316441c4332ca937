// What the routers' table tests share: a split, and a store that takes a plan's writes one by one.
import { isDeepStrictEqual } from "node:util";

export const owner = {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Rollout",
  name: "web",
  uid: "uid",
  controller: true,
};

export function splitAt(weight: number, routing, more = {}) {
  return {
    namespace: "shop",
    owner,
    routing,
    replicas: 2,
    maxWeight: 100,
    stable: { serviceName: "stable", podTemplateHash: "v1", weight: 100 - weight },
    canary: { serviceName: "canary", podTemplateHash: "v2", weight },
    additional: [],
    managedRoutes: [],
    ...more,
  };
}

export function stored(kind: string, name: string, spec, metadata = {}) {
  return { kind, metadata: { namespace: "shop", name, ...metadata }, spec };
}

export function readerOf(objects) {
  return {
    get: async ({ kind }, { namespace, name }) =>
      objects.find((each) =>
        isDeepStrictEqual([each.kind, each.metadata.namespace, each.metadata.name], [kind, namespace, name]),
      ),
    list: async ({ kind }) => objects.filter((each) => each.kind === kind),
  };
}

/** The object as a write leaves it. */
export function written({ kind, draft, object, patch }) {
  return JSON.parse(JSON.stringify(draft ? { kind: kind.kind, ...draft } : merged(object, patch)));
}

/** Plans and writes until nothing differs. Returns each version written, in order. */
export async function settle(router, split, objects) {
  const versions = [];
  for (let round = 0; round < 3; round++) {
    const { changes } = await router.plan(split, readerOf([...versions.toReversed(), ...objects]));
    if (changes.length === 0) return versions;
    versions.push(...changes.map(({ write }) => written(write)));
  }
  throw new Error("the route does not settle");
}

function merged(target, patch) {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch ?? undefined;
  const changes = Object.entries(patch).map(([key, value]) => [key, merged(target?.[key], value)]);
  return { ...target, ...Object.fromEntries(changes) };
}
