import type { ResourceServiceService } from "@slipway/api/gateway";
import { watchableKind } from "@slipway/api/requests";
import { messageOf } from "@slipway/async";
import { type Bus, readTopic } from "@slipway/bus";
import type { Kind } from "@slipway/resources";
import { type Handlers, turnToSend } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { ResourceFeed } from "./resource-feed.ts";

/** `bus` must not be the connection that publishes. */
export function resourceApi(bus: Bus, kinds: readonly Kind[]): Handlers<ResourceServiceService> {
  const feeds = new Map<Kind, ResourceFeed>();

  function feedOf(kind: Kind): ResourceFeed {
    const existing = feeds.get(kind);
    const feed = existing?.isOpen
      ? existing
      : new ResourceFeed((signal) => readTopic(bus.connection, { kind }, signal));
    feeds.set(kind, feed);
    return feed;
  }

  return {
    async *watchResources(request, { signal }) {
      const kind = watchableKind(request, kinds);
      const namespace = kind.namespaced ? request.namespace : "";
      try {
        for await (const next of feedOf(kind).watch(namespace, signal)) {
          await turnToSend(namespace);
          yield {
            item: next === "synced" ? { $case: "synced", value: {} } : { $case: "event", value: next },
          };
        }
      } catch (error) {
        throw new ServerError(
          Status.UNAVAILABLE,
          `the bus cannot serve ${kind.kind} now: ${messageOf(error)}`,
        );
      }
    },
  };
}
