import { Readable } from "node:stream";
import { Heartbeat } from "@slipway/api/gateway";
import { sleep } from "@slipway/async";
import type { TopicItem } from "@slipway/bus";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { currentVersion, type KubeClient, listWatch } from "@slipway/kube";
import { type Kind, type KubeObject, published } from "@slipway/resources";
import { NO_TRACE } from "@slipway/tracing";

/**
 * Reads a kind that is not on the bus as if it were, from a watch of its own that lasts until the signal aborts. An
 * empty namespace means all. It throws where a mirror would list again.
 */
export function readFromApiServer(
  client: KubeClient,
  kind: Kind,
  namespace: string,
  signal: AbortSignal,
): AsyncIterable<TopicItem> {
  const items = new Readable({ objectMode: true, read() {}, signal });
  let isListed = false;

  function send(object: KubeObject, deleted: boolean): void {
    const { namespace = "", name, uid, resourceVersion } = object.metadata;
    const json = JSON.stringify(published(kind, object));
    const identity = { cluster: "", group: kind.group, kind: kind.kind, namespace, name, uid };
    items.push({ type: "event", event: { ...identity, resourceVersion, deleted, json }, trace: NO_TRACE });
  }

  async function follow(): Promise<void> {
    for await (const step of listWatch(client, kind, { signal, namespace })) {
      if (step.type === "interrupted") throw step.error;
      if (step.type === "listing" && isListed) throw new Error("its watch has expired");
      if (step.type === "listed") for (const object of step.objects) send(object, false);
      if (step.type === "changed" || step.type === "deleted") send(step.object, step.type === "deleted");
      if (step.type === "complete" && !isListed) {
        isListed = true;
        beat().catch(fail);
      }
    }
  }

  /** A quiet watch and a frozen one look alike. A read on the same connection tells them apart. */
  async function beat(): Promise<void> {
    while (!signal.aborted) {
      items.push({ type: "heartbeat", heartbeat: Heartbeat.create({ installed: true }) });
      await sleep(OUTAGE_TIMERS.heartbeatMs, signal);
      await currentVersion(client, kind, signal);
    }
  }

  const fail = (error: unknown): void => void items.destroy(error as Error);
  follow().catch(fail);
  return items;
}
