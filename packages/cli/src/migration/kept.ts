import type { StringMap } from "@slipway/resources";

export const RESOURCE_POLICY = "helm.sh/resource-policy";
const SYNC_OPTIONS = "argocd.argoproj.io/sync-options";

/** These annotations stop Helm and Argo CD from deleting an object. */
export const KEPT = { [RESOURCE_POLICY]: "keep", [SYNC_OPTIONS]: "Prune=false,Delete=false" };

/** The annotations with those of `KEPT`. Other sync options stay. */
export function withKept(annotations: StringMap = {}): StringMap {
  const others = (annotations[SYNC_OPTIONS] ?? "")
    .split(",")
    .filter((option) => !/^\s*($|Prune=|Delete=)/.test(option));
  return { ...annotations, ...KEPT, [SYNC_OPTIONS]: [...others, KEPT[SYNC_OPTIONS]].join(",") };
}
