import { KARGO, type KubeObject } from "@slipway/resources";

export function hasFinalizer({ metadata }: KubeObject): boolean {
  return metadata.finalizers?.includes(KARGO.finalizer) ?? false;
}

/** The object's finalizers, with or without Kargo's. */
export function finalizersOf({ metadata }: KubeObject, held: boolean): string[] {
  const others = (metadata.finalizers ?? []).filter((name) => name !== KARGO.finalizer);
  return held ? [...others, KARGO.finalizer] : others;
}
