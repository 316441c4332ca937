import type { ResourceServiceService } from "@slipway/api/gateway";
import { watchableKind } from "@slipway/api/requests";
import { childSignal, messageOf } from "@slipway/async";
import { type Bus, readTopic, type TopicItem } from "@slipway/bus";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { keyOf, type Kind } from "@slipway/resources";
import type { Handlers } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";

/** Each call reads the kind's stream at its caller's pace, so a slow caller is never buffered for. */
export function resourceApi(bus: Bus, kinds: readonly Kind[]): Handlers<ResourceServiceService> {
  return {
    async *watchResources(request, { signal }) {
      const kind = watchableKind(request, kinds);
      const namespace = kind.namespaced ? request.namespace : "";

      const sent = new Set<string>();
      let synced = false;
      for await (const item of whileAlive(bus, kind, signal)) {
        // Waits for a heartbeat, because a drained stream may have been left by a gateway that stopped long ago.
        if (item.type === "heartbeat" && !synced) {
          synced = true;
          yield { item: { $case: "synced", value: {} } };
        } else if (item.type === "event" && (namespace === "" || item.event.namespace === namespace)) {
          const key = keyOf(item.event);
          // The stream still holds recent deletions, which matter only to a caller who was sent the object.
          if (!item.event.deleted) sent.add(key);
          else if (!sent.delete(key)) continue;
          yield { item: { $case: "event", value: item.event } };
        }
      }
    },
  };
}

/** Fails when the stream falls silent, or a caller would take an outage for a quiet cluster. */
async function* whileAlive(bus: Bus, kind: Kind, parent: AbortSignal): AsyncGenerator<TopicItem> {
  const { signal, abort } = childSignal(parent);
  const awaitNext = (): NodeJS.Timeout =>
    setTimeout(() => abort(new Error("its heartbeats have stopped")), OUTAGE_TIMERS.staleMs);
  let silence = awaitNext();
  try {
    for await (const item of readTopic(bus.connection, { kind }, signal)) {
      clearTimeout(silence);
      yield item;
      silence = awaitNext();
    }
  } catch (error) {
    const cause = messageOf(signal.aborted ? signal.reason : error);
    throw new ServerError(Status.UNAVAILABLE, `the bus cannot serve ${kind.kind} now: ${cause}`);
  } finally {
    clearTimeout(silence);
    abort();
  }
}
