import { messageOf } from "@slipway/async";
import { isConflict, isNotFound, type KubeClient, objectPath } from "@slipway/kube";
import { keyOf, Pod } from "@slipway/resources";
import type { Logger } from "pino";
import { behaviourOf } from "./behaviour.ts";
import type { Informer } from "./informer.ts";
import { Placements } from "./placements.ts";
import { type Effect, NODE_NAME, planPod } from "./plan.ts";

const WRITES_AT_ONCE = 16;
const RETRY_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Stands in for the scheduler and the kubelet: it carries out each pod's plan, and runs nothing. */
export class SimulatedKubelet {
  readonly #client: KubeClient;
  readonly #pods: Informer<Pod>;
  readonly #log: Logger;
  readonly #placements = new Placements();
  readonly #due = new Set<string>();
  readonly #busy = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #reported = new Map<string, string>();

  constructor(client: KubeClient, pods: Informer<Pod>, log: Logger) {
    this.#client = client;
    this.#pods = pods;
    this.#log = log;
  }

  wake(uids: readonly string[]): void {
    for (const uid of uids) {
      const pod = this.#pods.objects.get(uid);
      // After a restart, the addresses in use must be known before any is handed out.
      if (pod?.status?.podIP !== undefined) this.#placements.of(pod, Date.now());
      this.#due.add(uid);
    }
    this.#dispatch();
  }

  #dispatch(): void {
    for (const uid of this.#due) {
      if (this.#busy.size >= WRITES_AT_ONCE) return;
      if (this.#busy.has(uid)) continue;
      this.#due.delete(uid);
      this.#busy.add(uid);
      void this.#sync(uid).finally(() => {
        this.#busy.delete(uid);
        this.#dispatch();
      });
    }
  }

  async #sync(uid: string): Promise<void> {
    const pod = this.#pods.objects.get(uid);
    if (pod === undefined) return this.#forget(uid);

    this.#warnOfBadAnnotations(pod);
    const now = Date.now();
    const { effect, wakeAt } = planPod(pod, this.#placements.of(pod, now), now);
    this.#wakeAt(uid, wakeAt);
    try {
      if (effect !== undefined) await apply(effect, pod, this.#client);
    } catch (error) {
      // The pod has changed or gone, and the watch will deliver that change.
      if (isConflict(error) || isNotFound(error)) return;
      this.#log.warn({ pod: keyOf(pod.metadata), error: messageOf(error) }, "could not write; will retry");
      this.#wakeAt(uid, Date.now() + RETRY_MS);
    }
  }

  #wakeAt(uid: string, time: number | undefined): void {
    clearTimeout(this.#timers.get(uid));
    this.#timers.delete(uid);
    if (time === undefined) return;
    const delay = Math.min(Math.max(time - Date.now(), 1), LONGEST_TIMER_MS);
    this.#timers.set(
      uid,
      setTimeout(() => this.wake([uid]), delay),
    );
  }

  #warnOfBadAnnotations({ metadata }: Pod): void {
    const errors = behaviourOf(metadata.annotations).errors.join("; ");
    if (errors !== "" && errors !== this.#reported.get(metadata.uid))
      this.#log.warn({ pod: keyOf(metadata), errors }, "ignoring an annotation");
    this.#reported.set(metadata.uid, errors);
  }

  #forget(uid: string): void {
    this.#wakeAt(uid, undefined);
    this.#placements.release(uid);
    this.#reported.delete(uid);
  }
}

function apply(effect: Effect, { metadata }: Pod, client: KubeClient): Promise<unknown> {
  const { name, uid, resourceVersion } = metadata;
  switch (effect.kind) {
    case "bind":
      return client.call({
        method: "POST",
        path: objectPath(Pod, metadata, "binding"),
        body: { apiVersion: "v1", kind: "Binding", metadata: { name, uid }, target: { name: NODE_NAME } },
      });
    case "patchStatus":
      return client.patch(
        Pod,
        metadata,
        { metadata: { resourceVersion }, status: effect.patch },
        { subresource: "status" },
      );
    case "finishDeletion":
      return client.delete(Pod, metadata, { gracePeriodSeconds: 0, preconditions: { uid } });
  }
}
