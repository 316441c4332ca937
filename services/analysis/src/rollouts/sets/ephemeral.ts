// Labels and annotations that pods carry only while their revision has a certain role.
import { type MergePatch, mergePatch } from "@slipway/kube";
import {
  EPHEMERAL_METADATA_ANNOTATION,
  type LabelsAndAnnotations,
  type PodTemplateSpec,
  type ReplicaSet,
  type Rollout,
  type StringMap,
} from "@slipway/resources";
import { z } from "zod";
import { blueGreenOf, canaryOf } from "../spec.ts";

export type Role = "candidate" | "stable" | "retired";

const recorded = z
  .object({ labels: z.record(z.string(), z.string()), annotations: z.record(z.string(), z.string()) })
  .partial();

export function metadataFor(role: Role, rollout: Rollout): LabelsAndAnnotations {
  const [canary, blueGreen] = [canaryOf(rollout), blueGreenOf(rollout)];
  switch (role) {
    case "candidate":
      return canary?.canaryMetadata ?? blueGreen?.previewMetadata ?? {};
    case "stable":
      return canary?.stableMetadata ?? blueGreen?.activeMetadata ?? {};
    case "retired":
      return {};
  }
}

/** What a set records as injected. Only these keys are ever removed from it or its pods. */
export function injectedInto({ metadata }: ReplicaSet): LabelsAndAnnotations {
  const record = metadata.annotations?.[EPHEMERAL_METADATA_ANNOTATION];
  if (record === undefined) return {};
  try {
    return recorded.parse(JSON.parse(record));
  } catch {
    return {};
  }
}

/** The value of the annotation, in the form that Argo Rollouts writes. Undefined when nothing is injected. */
export function recordOf(injected: LabelsAndAnnotations): string | undefined {
  if (isEmpty(injected)) return undefined;
  const { labels = {}, annotations = {} } = injected;
  const sorted = (map: StringMap): StringMap | undefined =>
    Object.keys(map).length === 0
      ? undefined
      : Object.fromEntries(Object.entries(map).toSorted(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify({ labels: sorted(labels), annotations: sorted(annotations) });
}

export function isEmpty({ labels = {}, annotations = {} }: LabelsAndAnnotations): boolean {
  return Object.keys(labels).length + Object.keys(annotations).length === 0;
}

export function union(a: LabelsAndAnnotations, b: LabelsAndAnnotations): LabelsAndAnnotations {
  return { labels: { ...a.labels, ...b.labels }, annotations: { ...a.annotations, ...b.annotations } };
}

export function withMetadata(template: PodTemplateSpec, added: LabelsAndAnnotations): PodTemplateSpec {
  return replacingMetadata(template, union(template.metadata ?? {}, added));
}

export function withoutKeys(template: PodTemplateSpec, removed: LabelsAndAnnotations): PodTemplateSpec {
  return isEmpty(removed)
    ? template
    : replacingMetadata(template, difference(template.metadata ?? {}, removed));
}

/** The patch that gives a live pod the wanted metadata in place of what was injected before. */
export function podPatch(
  { metadata }: { readonly metadata: LabelsAndAnnotations },
  injected: LabelsAndAnnotations,
  wanted: LabelsAndAnnotations,
): MergePatch | undefined {
  const change = mergePatch(union(metadata, {}), union(difference(metadata, injected), wanted));
  return change && { metadata: change };
}

export function onlyKeys(from: LabelsAndAnnotations, kept: LabelsAndAnnotations): LabelsAndAnnotations {
  return difference(from, difference(from, kept));
}

function difference(from: LabelsAndAnnotations, removed: LabelsAndAnnotations): LabelsAndAnnotations {
  const omit = (map: StringMap | undefined, keys: StringMap = {}): StringMap =>
    Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !Object.hasOwn(keys, key)));
  return {
    labels: omit(from.labels, removed.labels),
    annotations: omit(from.annotations, removed.annotations),
  };
}

function replacingMetadata(
  template: PodTemplateSpec,
  { labels = {}, annotations = {} }: LabelsAndAnnotations,
): PodTemplateSpec {
  const { labels: _labels, annotations: _annotations, ...rest } = template.metadata ?? {};
  const metadata = {
    ...rest,
    ...(Object.keys(labels).length > 0 && { labels }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
  return { ...template, metadata };
}
