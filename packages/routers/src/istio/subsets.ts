// A DestinationRule's subsets select a revision by its hash, as a pinned Service does.
import { patch } from "@slipway/cluster/writes";
import { mergePatch, sameJson } from "@slipway/kube";
import { MANAGED_BY_ANNOTATION, POD_HASH_LABEL, type Service } from "@slipway/resources";
import { type Change, type CleanupRule, type PodSelector, RouterConfigError, type Split } from "../router.ts";
import { managerOf } from "../shared/revisions.ts";
import { selectorOf } from "../shared/selectors.ts";
import { DestinationRule } from "./kinds.ts";
import { type IstioRouting, settingsOf } from "./settings.ts";

export const RULE_FIELD = "istio.destinationRule.name";

/** The subsets that were added for a running Experiment, separated by commas. */
const EXPERIMENT_SUBSETS = "slipway/experiment-subsets";

/** Istio gives each endpoint these labels, from the place where its pod runs. */
const PLACE_LABEL = /^(topology\.(istio|kubernetes)\.io\/|kubernetes\.io\/hostname$)/;

type Subset = NonNullable<NonNullable<DestinationRule["spec"]>["subsets"]>[number];

export interface Subsets {
  readonly names: NonNullable<IstioRouting["destinationRule"]>;
  readonly rule: DestinationRule;
  /** The Service that the rule's host stands for. */
  readonly service: Service | undefined;
  /** Counted only until the stable subset has a hash. */
  readonly readyStablePods: number | undefined;
}

export const subsetCleanup: CleanupRule<DestinationRule> = {
  kind: DestinationRule,
  isUsedBy: ({ spec }, { metadata }) =>
    settingsOf(spec.strategy?.canary?.trafficRouting)?.destinationRule?.name === metadata.name,
  managersOf: (rule) => [managerOf(rule) ?? []].flat(),

  release(rule) {
    const subsets = ownersSubsets(rule)?.map((subset) => {
      const { labels: { [POD_HASH_LABEL]: hash, ...labels } = {}, ...rest } = subset;
      if (hash === undefined) return subset;
      return Object.keys(labels).length === 0 ? rest : { ...rest, labels };
    });
    return patch(DestinationRule, rule, {
      metadata: { annotations: { [MANAGED_BY_ANNOTATION]: null, [EXPERIMENT_SUBSETS]: null } },
      ...(subsets && { spec: { subsets } }),
    });
  },
};

/**
 * Puts the DestinationRule's change among those of the VirtualServices. A subset is pointed at its revision before it
 * is sent requests, and pointed elsewhere only after they have left it. If both are due, the second waits for the
 * next plan, because each write has the observed resourceVersion as its precondition.
 */
export function withSubsets(split: Split, subsets: Subsets, routeChanges: readonly Change[]): Change[] {
  check(split, subsets);
  const { stable, canary, managedRoutes } = split;
  const sides = [
    { name: subsets.names.stableSubsetName, hash: stableHash(split, subsets), isUsed: stable.weight > 0 },
    {
      name: subsets.names.canarySubsetName,
      hash: canary.podTemplateHash,
      isUsed: canary.weight > 0 || managedRoutes.length > 0,
    },
  ].filter(({ hash }) => hash !== "");

  const used = sides.filter(({ name, hash, isUsed }) => isUsed && hashOf(subsets.rule, name) !== hash);
  return used.length > 0 && routeChanges.length > 0
    ? [...pin(split, subsets, used), ...routeChanges]
    : [...routeChanges, ...pin(split, subsets, sides)];
}

/** A subset is a part of its Service's pods. */
export function selectorsOf({ names, rule, service }: Subsets): PodSelector[] {
  const ofSubset = (name: string, isStable: boolean): PodSelector => ({
    source: `subset "${name}" of DestinationRule "${names.name}"`,
    labels: Object.fromEntries(
      Object.entries(rule.spec?.subsets?.find((subset) => subset.name === name)?.labels ?? {}).filter(
        ([key]) => !PLACE_LABEL.test(key),
      ),
    ),
    isStable,
  });
  return [
    ...(service ? [selectorOf(service)] : []),
    ofSubset(names.stableSubsetName, true),
    ofSubset(names.canarySubsetName, false),
  ];
}

/**
 * A subset without a hash selects every pod, including those of a Deployment that is being replaced. It gets the
 * stable hash only once enough stable pods are ready.
 */
function stableHash({ stable, canary, replicas }: Split, subsets: Subsets): string {
  const needed = stable.podTemplateHash === canary.podTemplateHash ? replicas : Math.min(replicas, 1);
  return isStablePinned(subsets) || (subsets.readyStablePods ?? 0) >= needed ? stable.podTemplateHash : "";
}

export function isStablePinned({ names, rule }: Pick<Subsets, "names" | "rule">): boolean {
  return hashOf(rule, names.stableSubsetName) !== "";
}

/** The subsets that the rule's owner wrote. */
function ownersSubsets({ metadata, spec }: DestinationRule): Subset[] | undefined {
  const added = metadata.annotations?.[EXPERIMENT_SUBSETS]?.split(",") ?? [];
  return spec?.subsets?.filter(({ name }) => !added.includes(name));
}

/** Each weighted template of an Experiment gets a subset too, named as its Service. */
function pin(
  { owner, additional }: Split,
  { names, rule }: Subsets,
  sides: readonly { name: string; hash: string }[],
): Change[] {
  const added = additional.map(({ serviceName: name, podTemplateHash }) => ({
    name,
    labels: { [POD_HASH_LABEL]: podTemplateHash },
  }));
  // One that is there already, unrecorded, was added by Argo Rollouts before a takeover.
  const kept = (ownersSubsets(rule) ?? [])
    .filter((subset) => !added.some((each) => sameJson(each, subset)))
    .map((subset) => {
      const hash = sides.find(({ name }) => name === subset.name)?.hash;
      return hash === undefined
        ? subset
        : { ...subset, labels: { ...subset.labels, [POD_HASH_LABEL]: hash } };
    });
  const own = added.filter(({ name }) => !kept.some((subset) => subset.name === name));
  const subsets = [...kept, ...own];
  const annotations = mergePatch(rule.metadata.annotations ?? {}, {
    ...rule.metadata.annotations,
    [MANAGED_BY_ANNOTATION]: owner.name,
    [EXPERIMENT_SUBSETS]: own.map(({ name }) => name).join(",") || undefined,
  });
  if (sameJson(subsets, rule.spec?.subsets) && annotations === undefined) return [];

  const hashes = [names.canarySubsetName, names.stableSubsetName].map(
    (name) => `${name}: ${sides.find((side) => side.name === name)?.hash ?? hashOf(rule, name)}`,
  );
  const message = `DestinationRule ${names.name} subset updated (${hashes.join(", ")})`;
  const change = { ...(annotations && { metadata: { annotations } }), spec: { subsets } };
  return [
    {
      write: patch(DestinationRule, rule, change),
      event: { type: "Normal", reason: "UpdatedDestinationRule", message },
    },
  ];
}

function hashOf({ spec }: DestinationRule, subset: string): string {
  return spec?.subsets?.find(({ name }) => name === subset)?.labels?.[POD_HASH_LABEL] ?? "";
}

function check({ owner }: Split, { names, rule }: Subsets): void {
  const manager = managerOf(rule) ?? owner.name;
  if (manager !== owner.name)
    throw new RouterConfigError(
      RULE_FIELD,
      names.name,
      `DestinationRule "${names.name}" is managed by Rollout "${manager}"`,
    );
  if (names.stableSubsetName === names.canarySubsetName)
    throw new RouterConfigError(
      "istio.destinationRule.canarySubsetName",
      names.canarySubsetName,
      "must differ from stableSubsetName",
    );
  for (const key of ["stableSubsetName", "canarySubsetName"] as const) {
    if (!rule.spec?.subsets?.some(({ name }) => name === names[key]))
      throw new RouterConfigError(
        `istio.destinationRule.${key}`,
        names[key],
        `DestinationRule "${names.name}" has no such subset`,
      );
  }
}
