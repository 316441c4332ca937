import { mergePatch, type MergePatch } from "@slipway/kube";
import { byAge, type Freight, isDeleting, KARGO } from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { finalizersOf, hasFinalizer } from "../../model/finalizer.ts";
import { isLabelValue } from "../../model/alias.ts";
import { contentWarnings, type Warning } from "./contents.ts";
import type { Observed } from "./observe.ts";

export type Effect = BaseEffect &
  (
    | { readonly kind: "patch"; readonly patch: MergePatch }
    | { readonly kind: "report"; readonly messages: readonly string[] }
  );

/** A Warehouse may change after its Freight was made, so only new Freight is compared with it. */
const NEW_FOR_MS = 3_600_000;

export function plan(observed: Observed, now: number): Plan<Effect> {
  const { freight, isHeld, reported } = observed;
  const patch = completion(observed);
  if (patch) return { effects: [{ kind: "patch", patch }], irreversible: hasFinalizer(freight) && !isHeld };
  if (isDeleting(freight)) return { effects: [] };

  const warnings = warningsAbout(observed, now);
  const events = warnings
    .filter(({ message }) => !reported.includes(message))
    .map((warning) => ({ type: "Warning", ...warning }) as const);
  if (events.length === 0 && warnings.length === reported.length) return { effects: [] };
  const messages = warnings.map(({ message }) => message);
  return { effects: [{ kind: "report", messages, events, writes: false }], irreversible: events.length > 0 };
}

function warningsAbout(
  { freight, alias, withSameAlias, warehouse, membershipError }: Observed,
  now: number,
): Warning[] {
  const warnings = aliasWarnings(freight, alias, withSameAlias);
  if (now - Date.parse(freight.metadata.creationTimestamp) > NEW_FOR_MS) return warnings;
  return [
    ...warnings,
    ...(membershipError ? [{ reason: "NotInProject", message: membershipError }] : []),
    ...contentWarnings(freight, warehouse),
  ];
}

/** What Freight that was written by hand lacks, and the finalizer that keeps it while a Stage has it. */
export function completion({ freight, alias, isHeld }: Observed): MergePatch | undefined {
  const { metadata, discoveredAt = metadata.creationTimestamp } = freight;
  // Nothing can gain a finalizer once its deletion has begun.
  const held = isHeld && (hasFinalizer(freight) || !isDeleting(freight));
  const label = isLabelValue(alias) ? alias : undefined;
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

export function aliasWarnings(freight: Freight, alias: string, withSameAlias: readonly Freight[]): Warning[] {
  if (!isLabelValue(alias))
    return [{ reason: "InvalidAlias", message: `The alias "${alias}" cannot be a label's value` }];
  const [other] = withSameAlias.filter(({ metadata }) => metadata.uid !== freight.metadata.uid).sort(byAge);
  if (other === undefined) return [];
  return [
    { reason: "DuplicateAlias", message: `The Freight ${other.metadata.name} has the alias "${alias}" too` },
  ];
}
