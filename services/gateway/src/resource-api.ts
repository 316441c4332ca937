import type { ResourceServiceService } from "@slipway/api/gateway";
import { watchableKind } from "@slipway/api/requests";
import { messageOf } from "@slipway/async";
import { type Bus, readTopic } from "@slipway/bus";
import { watchableAmong } from "@slipway/install/kinds";
import { isPathSegment, type KubeClient } from "@slipway/kube";
import { type Kind, resourceName } from "@slipway/resources";
import { type Handlers, turnToSend } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { ResourceFeed } from "./resource-feed.ts";
import { readFromApiServer } from "./resource-source.ts";

/** Neither `bus` nor `client` may be a connection that the mirrors use. */
export function resourceApi(
  bus: Bus,
  client: KubeClient,
  published: readonly Kind[],
): Handlers<ResourceServiceService> {
  const kinds = watchableAmong(published);
  const feeds = new Map<string, ResourceFeed>();

  function feedOf(kind: Kind, namespace: string): ResourceFeed {
    for (const [key, { isOpen }] of feeds) if (!isOpen) feeds.delete(key);
    const isOnBus = published.includes(kind);
    const key = `${resourceName(kind)}/${isOnBus ? "" : namespace}`;
    const feed =
      feeds.get(key) ??
      new ResourceFeed((signal) =>
        isOnBus
          ? readTopic(bus.connection, { kind }, signal)
          : readFromApiServer(client, kind, namespace, signal),
      );
    feeds.set(key, feed);
    return feed;
  }

  return {
    async *watchResources(request, { signal }) {
      const kind = watchableKind(request, kinds);
      const namespace = kind.namespaced ? request.namespace : "";
      if (namespace !== "" && !isPathSegment(namespace))
        throw new ServerError(Status.INVALID_ARGUMENT, `"${namespace}" is not the name of a namespace`);
      try {
        for await (const next of feedOf(kind, namespace).watch(namespace, signal)) {
          await turnToSend(namespace);
          yield {
            item: next === "synced" ? { $case: "synced", value: {} } : { $case: "event", value: next },
          };
        }
      } catch (error) {
        const source = published.includes(kind) ? "the bus" : "the API server";
        throw new ServerError(
          Status.UNAVAILABLE,
          `${source} cannot serve ${kind.kind} now: ${messageOf(error)}`,
        );
      }
    },
  };
}
