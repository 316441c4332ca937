import { mergePatch, type MergePatch } from "@slipway/kube";
import { byAge, type Freight, isDeleting, KARGO } from "@slipway/resources";
import { finalizersOf, hasFinalizer } from "../../model/finalizer.ts";

const LABEL_VALUE = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;

/** The field wins over the label. */
export function aliasOf({ alias, metadata }: Freight): string | undefined {
  return alias || metadata.labels?.[KARGO.alias] || undefined;
}

export interface Observed {
  readonly freight: Freight;
  /** Its own, or a free one where it has none. */
  readonly alias: string;
  /** A Stage that it is in still exists. */
  readonly isHeld: boolean;
}

/** What Freight that was written by hand lacks, and the finalizer that keeps it while a Stage has it. */
export function completion({ freight, alias, isHeld }: Observed): MergePatch | undefined {
  const { metadata, discoveredAt = metadata.creationTimestamp } = freight;
  // Nothing can gain a finalizer once its deletion has begun.
  const held = isHeld && (hasFinalizer(freight) || !isDeleting(freight));
  const label = LABEL_VALUE.test(alias) ? alias : undefined;
  return mergePatch(freight, {
    ...freight,
    alias,
    discoveredAt,
    metadata: {
      ...metadata,
      ...(label !== metadata.labels?.[KARGO.alias] && {
        labels: { ...metadata.labels, [KARGO.alias]: label },
      }),
      ...(held !== hasFinalizer(freight) && { finalizers: finalizersOf(freight, held) }),
    },
  });
}

export interface Warning {
  readonly reason: string;
  readonly message: string;
}

/** `duplicates` are the Project's Freight with this alias. */
export function aliasWarnings(freight: Freight, alias: string, duplicates: readonly Freight[]): Warning[] {
  if (!LABEL_VALUE.test(alias))
    return [{ reason: "InvalidAlias", message: `The alias "${alias}" cannot be a label's value` }];
  const [other] = duplicates.filter(({ metadata }) => metadata.uid !== freight.metadata.uid).sort(byAge);
  if (other === undefined) return [];
  return [
    { reason: "DuplicateAlias", message: `The Freight ${other.metadata.name} has the alias "${alias}" too` },
  ];
}
