import { randomUUID } from "node:crypto";
import { ApiError } from "@slipway/kube";
import { timestamp, trimmed } from "@slipway/resources";

/** Stands in for the view of a cluster with one object of each kind: versions, finalizers and slimming, and no more. */
export class ClusterStandIn {
  objects = new Map();
  /** The kinds that the code under test wrote, in order. */
  writes = [];
  #version = 0;

  isFresh = () => true;
  get = async (kind) => (this.objects.has(kind) ? trimmed(kind, this.objects.get(kind)) : undefined);
  refresh = (kind) => this.get(kind);

  async create(kind, draft) {
    this.writes.push(kind.kind);
    return this.put(kind, draft);
  }

  async patch(kind, { metadata }, patch) {
    const current = this.objects.get(kind);
    if (current?.metadata.resourceVersion !== metadata.resourceVersion) throw new ApiError(409, {});
    this.writes.push(kind.kind);
    return this.put(kind, { ...current, ...patch, metadata: { ...current.metadata, ...patch.metadata } });
  }

  /** A write by somebody else. */
  put(kind, object) {
    const made = { uid: randomUUID(), creationTimestamp: timestamp(Date.now()) };
    const metadata = { ...made, ...object.metadata, resourceVersion: String(++this.#version) };
    const stored = JSON.parse(JSON.stringify({ kind: kind.kind, ...object, metadata }));
    if (kind.kind === "ApplicationHealth" && metadata.deletionTimestamp && !metadata.finalizers?.length)
      this.objects.delete(kind);
    else this.objects.set(kind, stored);
    return stored;
  }

  /** As the garbage collector would. */
  collect(kind) {
    const object = this.objects.get(kind);
    this.put(kind, {
      ...object,
      metadata: { ...object.metadata, deletionTimestamp: timestamp(Date.now()) },
    });
  }
}
