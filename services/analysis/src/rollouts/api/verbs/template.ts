// The verbs that change the pod template, wherever it is kept.
import { failedPrecondition } from "@slipway/api/errors";
import type { Right } from "@slipway/api/rule";
import { mergePatch } from "@slipway/kube";
import {
  type Container,
  type Kind,
  type KubeObject,
  namespaceOf,
  PodTemplate,
  type PodTemplateSpec,
  type ReplicaSet,
  Rollout,
} from "@slipway/resources";
import { ServerError, Status } from "nice-grpc";
import { equivalentTemplates } from "../../../pod-template/index.ts";
import { findLatestSet, originalTemplateOf, revisionNumberOf } from "../../sets/revision.ts";
import { templateOf, workloadKindOf } from "../../workload.ts";
import type { Subject } from "../subject.ts";
import { type Decision, doing, nothing, type Patch } from "./decision.ts";

/** The object that holds a Rollout's pod template. */
interface TemplateOwner {
  readonly kind: Kind;
  readonly object: KubeObject;
  readonly template: PodTemplateSpec;
}

interface Undo {
  /** The ReplicaSets that the Rollout controls. */
  readonly sets: readonly ReplicaSet[];
  /** 0 for the revision before the current one. */
  readonly toRevision: number;
  /** As the request first found it. */
  readonly asked: Subject;
}

const EVERY_CONTAINER = "*";

export function rightToChangeTemplate(rollout: Rollout): Right {
  const { workloadRef } = rollout.spec;
  const kind = workloadKindOf(workloadRef);
  const target = kind
    ? { kind, name: workloadRef?.name ?? "" }
    : { kind: Rollout, name: rollout.metadata.name };
  return { verb: "patch", namespace: namespaceOf(rollout), ...target };
}

export function undo(subject: Subject, { sets, toRevision, asked }: Undo): Decision {
  const owner = templateOwnerOf(subject);
  // Going back once more would undo the other change, which may itself be an undo.
  if (toRevision === 0 && !equivalentTemplates(owner.template, templateOwnerOf(asked).template))
    throw failedPrecondition("the pod template changed while the request was being made");

  const current = findLatestSet(sets, subject.rollout, owner.template);
  const newestFirst = sets.toSorted((a, b) => revisionNumberOf(b) - revisionNumberOf(a));
  const target = newestFirst.find((set) =>
    toRevision === 0 ? set !== current : revisionNumberOf(set) === toRevision,
  );
  if (target === undefined) {
    if (toRevision === 0) throw failedPrecondition("there is no earlier revision to go back to");
    const known = newestFirst.map(revisionNumberOf).join(", ") || "none";
    throw new ServerError(Status.NOT_FOUND, `there is no revision ${toRevision}; the Rollout has ${known}`);
  }

  const revision = `revision ${revisionNumberOf(target)}`;
  const patches = target === current ? [] : replacing(owner, originalTemplateOf(target));
  return patches.length === 0
    ? nothing(`it already has the pod template of ${revision}`)
    : doing(`going back to ${revision}${through(owner)}`, ...patches);
}

export function setImages(subject: Subject, images: ReadonlyMap<string, string>): Decision {
  const owner = templateOwnerOf(subject);
  const { spec } = owner.template;
  const containers = [spec?.initContainers, spec?.containers].flatMap((list) => list ?? []);
  const names = containers.map(({ name }) => name);
  const unknown = [...images.keys()].find((name) => name !== EVERY_CONTAINER && !names.includes(name));
  if (spec === undefined || names.length === 0)
    throw failedPrecondition("the pod template has no containers");
  if (unknown !== undefined) {
    const message = `there is no container "${unknown}"; the pod template has ${names.join(", ")}`;
    throw new ServerError(Status.NOT_FOUND, message);
  }

  const updated = (container: Container): Container => {
    const image = images.get(container.name) ?? images.get(EVERY_CONTAINER) ?? container.image;
    return image === undefined || image === container.image ? container : { ...container, image };
  };
  const changed = containers.map(updated).filter((container) => !containers.includes(container));
  if (changed.length === 0) return nothing("it already has those images");

  const lists = {
    containers: spec.containers.map(updated),
    ...(spec.initContainers && { initContainers: spec.initContainers.map(updated) }),
  };
  const summary = changed.map(({ name, image }) => `${name}=${image}`).join(", ");
  const patches = replacing(owner, { ...owner.template, spec: { ...spec, ...lists } });
  return doing(`set ${summary}${through(owner)}`, ...patches);
}

function templateOwnerOf({ rollout, workload }: Subject): TemplateOwner {
  const { workloadRef, template = {} } = rollout.spec;
  if (workloadRef === undefined) return { kind: Rollout, object: rollout, template };
  const kind = workloadKindOf(workloadRef);
  if (kind === undefined || workload === undefined)
    throw failedPrecondition(`its workloadRef, ${workloadRef.kind} "${workloadRef.name}", was not found`);
  return { kind, object: workload, template: templateOf(workload) ?? {} };
}

function replacing({ kind, object, template: before }: TemplateOwner, after: PodTemplateSpec): Patch[] {
  const template = mergePatch(before, after);
  if (template === undefined) return [];
  return [
    { verb: "patch", kind, object, patch: kind === PodTemplate ? { template } : { spec: { template } } },
  ];
}

function through({ kind, object }: TemplateOwner): string {
  return kind === Rollout ? "" : ` in ${kind.kind} "${object.metadata.name}"`;
}
