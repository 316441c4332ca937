import { hash } from "node:crypto";
import { create, patch, remove, type Write } from "@slipway/cluster/writes";
import { mergePatch, sameJson } from "@slipway/kube";
import {
  isDeleting,
  KARGO,
  type Kind,
  type KubeObject,
  namespaceOf,
  Secret,
  type StringMap,
  timestamp,
} from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { finalizersOf, hasFinalizer } from "../../model/finalizer.ts";
import { asksForReplication, type Observed, type ObservedKind, type Replicable } from "./observe.ts";

/** Brings the copies of one kind up to date. */
export interface Effect extends BaseEffect {
  readonly observed: ObservedKind;
  readonly changes: Changes;
  /** When to compare again, if nothing is written and no source or Project changes. */
  readonly recheckAt: number;
}

interface Changes {
  /** Each has the name of its source. They do not depend on one another. */
  readonly writes: readonly { readonly source: string; readonly write: Write }[];
  readonly errors: readonly { readonly source: string; readonly message: string }[];
}

/** Secrets and ConfigMaps are polled, not watched, so that they stay off the bus. */
const POLL_SOURCES_MS = 5000;
/** Listing the copies in every namespace costs more than listing the sources. */
const RECHECK_COPIES_MS = 60_000;
const MAX_LABEL_LENGTH = 63;
const UNCOPIED_ANNOTATIONS: readonly string[] = [
  KARGO.replicateTo,
  "kubectl.kubernetes.io/last-applied-configuration",
];

export function plan({ sharedNamespaceExists, kinds, error }: Observed, now: number): Plan<Effect> {
  const effects = kinds.map((observed) => {
    const changes = planCopies(observed, now);
    const isUnused = observed.fingerprint === undefined && changes.writes.length === 0;
    // The sources and copies were read from the API server, so there is nothing to confirm.
    return { observed, changes, recheckAt: isUnused ? Infinity : now + RECHECK_COPIES_MS, writes: false };
  });
  return { effects, error, wakeAt: sharedNamespaceExists ? now + POLL_SOURCES_MS : undefined };
}

export function planCopies({ kind, shared, labelled, projects }: ObservedKind, now: number): Changes {
  const asking = shared.filter((each) => asksForReplication(each) && !isDeleting(each));
  const errors = asking.flatMap((source) => {
    const message = validateSource(kind, source);
    return message ? [{ source: source.metadata.name, message }] : [];
  });
  const sources = asking.filter((each) => validateSource(kind, each) === undefined);
  const copies = labelled.filter((each) => isCopy(each) && !shared.some(isSameObjectAs(each)));
  const about = ({ metadata }: KubeObject, write: Write | undefined): Changes["writes"] =>
    write ? [{ source: metadata.name, write }] : [];

  const updates = sources.flatMap((source) => {
    const own = new Map(copies.filter(isNamedAs(source)).map((copy) => [namespaceOf(copy), copy]));
    const wanted = copyOf(source, now);
    return projects.flatMap((namespace) =>
      about(source, nextWrite(kind, wanted, namespace, own.get(namespace))),
    );
  });
  const removals = copies
    .filter((copy) => !isDeleting(copy) && !sources.some(isNamedAs(copy)))
    .flatMap((copy) => about(copy, remove(kind, copy)));
  // Kargo's finalizer would hold a source for ever. Slipway needs none, since it finds copies by their label.
  const releases = shared
    .filter((each) => isDeleting(each) && hasFinalizer(each))
    .flatMap((each) =>
      about(each, patch(kind, each, { metadata: { finalizers: finalizersOf(each, false) } })),
    );
  return { writes: [...removals, ...updates, ...releases], errors };
}

function validateSource(kind: Kind, { metadata, type }: Replicable): string | undefined {
  const { name, labels = {}, annotations = {} } = metadata;
  if (annotations[KARGO.replicateTo] !== "*") return `${KARGO.replicateTo} can only be "*"`;
  if (name.length > MAX_LABEL_LENGTH) return `its name is too long for the label ${KARGO.replicatedFrom}`;
  if (kind !== Secret) return undefined;
  if (labels[KARGO.credentialType] === undefined) return `it lacks the label ${KARGO.credentialType}`;
  if (annotations[KARGO.githubTokenScopes] !== undefined)
    return `a copy would give every Project the key that ${KARGO.githubTokenScopes} restricts`;
  if (type === "kubernetes.io/service-account-token") return "it is a ServiceAccount's token";
  return undefined;
}

/** An object that a tenant has made from a copy under another name keeps the label, and is the tenant's own. */
function isCopy({ metadata: { name, labels } }: KubeObject): boolean {
  return labels?.[KARGO.replicatedFrom] === name;
}

function isNamedAs({ metadata }: KubeObject): (other: KubeObject) => boolean {
  return (other) => other.metadata.name === metadata.name;
}

function isSameObjectAs({ metadata }: KubeObject): (other: KubeObject) => boolean {
  return (other) => other.metadata.uid === metadata.uid;
}

type Content = Pick<Replicable, "type" | "data" | "binaryData">;
type Copy = Content & {
  readonly metadata: { readonly name: string; readonly labels: StringMap; readonly annotations: StringMap };
};

function contentOf({ type, data, binaryData }: Content): Content {
  return { ...(type && { type }), ...(data && { data }), ...(binaryData && { binaryData }) };
}

function copyOf(source: Replicable, now: number): Copy {
  const { name, labels, annotations = {} } = source.metadata;
  const kept = Object.fromEntries(
    Object.entries(annotations).filter(([key]) => !UNCOPIED_ANNOTATIONS.includes(key)),
  );
  const content = contentOf(source);
  const sha = hash("sha256", JSON.stringify([labels, kept, content])).slice(0, 16);
  return {
    metadata: {
      name,
      labels: { ...labels, [KARGO.replicatedFrom]: name, [KARGO.replicatedSha]: sha },
      annotations: { ...kept, [KARGO.replicatedAt]: timestamp(now) },
    },
    ...content,
  };
}

function nextWrite(
  kind: Kind,
  wanted: Copy,
  namespace: string,
  copy: Replicable | undefined,
): Write | undefined {
  // The API server refuses this if the Project has an object of its own by that name.
  if (copy === undefined) return create(kind, { ...wanted, metadata: { ...wanted.metadata, namespace } });

  const { name, labels, annotations } = copy.metadata;
  // Labels and annotations that others add are no reason to write, or two controllers could fight over them.
  const isCurrent =
    labels?.[KARGO.replicatedSha] === wanted.metadata.labels[KARGO.replicatedSha] &&
    sameJson(contentOf(copy), contentOf(wanted));
  if (isCurrent || isDeleting(copy)) return undefined;
  // These cannot be changed in place. The next pass makes the copy again.
  if (copy.immutable || copy.type !== wanted.type) return remove(kind, copy);
  const change = mergePatch({ metadata: { name, labels, annotations }, ...contentOf(copy) }, wanted);
  return change && patch(kind, copy, change);
}
