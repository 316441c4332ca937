import { type Freight, KARGO } from "@slipway/resources";

export function isLabelValue(alias: string): boolean {
  return /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i.test(alias);
}

/** The field wins over the label. */
export function aliasOf({ alias, metadata }: Freight): string | undefined {
  return alias || metadata.labels?.[KARGO.alias] || undefined;
}
