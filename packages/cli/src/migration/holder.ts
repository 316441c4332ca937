import { INSTANCE_ID_LABEL, KARGO, KARGO_GROUP, type KubeObject } from "@slipway/resources";

/** The instance id or shard of the controller that an object is given to. Empty for the default controller. */
export function holderOf(object: KubeObject & { readonly spec?: object }): string {
  const { labels = {} } = object.metadata;
  if (!object.apiVersion.startsWith(KARGO_GROUP)) return labels[INSTANCE_ID_LABEL] ?? "";
  return (object.spec as { shard?: string } | undefined)?.shard || (labels[KARGO.shard] ?? "");
}

export function describeHolder(holder: string): string {
  return holder === "" ? "the default controller" : `the controller "${holder}"`;
}
