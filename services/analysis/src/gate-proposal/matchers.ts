// PromQL matchers for a Deployment's pods, and for one revision of the Rollout that will replace it.
import type { GateRequest, StringMap } from "@slipway/resources";

/** One way in which a scrape configuration may have labelled the pods' series. */
export interface PodScope {
  readonly namespaceLabel: string;
  /** Absent if the pods are found by their own labels. */
  readonly podLabel?: string;
  readonly pods: string;
}

export interface RevisionLabel {
  readonly label: string;
  readonly matching: (hash: string) => string;
  /** No series has it yet, because only a Rollout's pods have the pod label that it comes from. */
  readonly isInferred?: boolean;
}

const POD_NAME_LABELS = [
  ["namespace", "pod"],
  ["kubernetes_namespace", "kubernetes_pod_name"],
  ["k8s_namespace_name", "k8s_pod_name"],
  ["namespace", "pod_name"],
  ["exported_namespace", "exported_pod"],
] as const;

const [ROLLOUT_HASH, DEPLOYMENT_HASH] = ["rollouts_pod_template_hash", "pod_template_hash"];
export const HASH_LABELS: readonly string[] = [ROLLOUT_HASH, DEPLOYMENT_HASH];

/** Kubernetes writes a hash without vowels, which keeps the pods of `web-api` apart from those of `web`. */
const HASH_CHARACTER = "[bcdfghjklmnpqrstvwxz2456789]";
/** A pod's name is at most this much of `NAME-HASH-`, and five random characters. */
const MAX_STEM = 58;
const MAX_HASH = 10;

export function scopesOf({ name, matchLabels }: Pick<GateRequest, "name" | "matchLabels">): PodScope[] {
  const pattern = keepsHash(name)
    ? `${escaped(name)}-${HASH_CHARACTER}+-[a-z0-9]{5}`
    : `${escaped(`${name}-`.slice(0, MAX_STEM))}${HASH_CHARACTER}*-?[a-z0-9]{5}`;
  // Prometheus spells `app.kubernetes.io/name` as `app_kubernetes_io_name`.
  const byLabels = equalities(
    Object.fromEntries(Object.entries(matchLabels).map(([key, value]) => [key.replace(/\W/g, "_"), value])),
  ).join(",");
  return [
    ...POD_NAME_LABELS.map(([namespaceLabel, podLabel]) => ({
      namespaceLabel,
      podLabel,
      pods: `${podLabel}=~${JSON.stringify(pattern)}`,
    })),
    ...(/(^|,)\d|^$/.test(byLabels) ? [] : ["namespace", "kubernetes_namespace"]).map((namespaceLabel) => ({
      namespaceLabel,
      pods: byLabels,
    })),
  ];
}

/** A pod's name comes first, because it needs no change to the scrape configuration. */
export function revisionLabelOf(
  name: string,
  { podLabel, pods }: PodScope,
  series: readonly StringMap[],
): RevisionLabel | undefined {
  if (podLabel !== undefined && keepsHash(name))
    return {
      label: podLabel,
      matching: (hash) => `${podLabel}=~${JSON.stringify(`${escaped(name)}-${hash}-.+`)}`,
    };
  const seen = HASH_LABELS.find((label) => series.some((each) => each[label]));
  if (seen === undefined) return undefined;
  return {
    label: ROLLOUT_HASH,
    matching: (hash) => `${pods},${ROLLOUT_HASH}="${hash}"`,
    isInferred: seen === DEPLOYMENT_HASH,
  };
}

/** The label that tells one pod from another. */
export function identityLabelOf({ podLabel }: PodScope): string {
  return podLabel ?? "instance";
}

export function equalities(labels: StringMap, operator: "=" | "!=" = "="): string[] {
  return Object.entries(labels).map(([label, value]) => label + operator + JSON.stringify(value));
}

export function oneOf(values: readonly string[]): string {
  return JSON.stringify(values.map(escaped).join("|"));
}

function keepsHash(name: string): boolean {
  return `${name}--`.length + MAX_HASH <= MAX_STEM;
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
