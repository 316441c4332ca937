import { hintSubject, HISTORY_STREAM, historySubject, inboxOf, streamOf } from "@slipway/bus/subjects";
import type { Kind, ServiceName } from "@slipway/resources";
import { CACHED_KINDS, PUBLISHED_KINDS } from "./kinds.ts";

interface Subjects {
  readonly allow: readonly string[];
  readonly deny?: readonly string[];
}

/** In the form that a NATS server's configuration gives a user. */
export interface NatsPermissions {
  readonly publish: Subjects;
  readonly subscribe: Subjects;
}

/** Only the gateway writes state. Each of the others reads the kinds that it caches, and writes its own history. */
export function natsPermissions(service: ServiceName): NatsPermissions {
  const replies = `${inboxOf(service)}.>`;
  switch (service) {
    case "gateway":
      return {
        publish: {
          allow: ["slipway.state.>", "slipway.heartbeat.>", "$JS.API.STREAM.>", "$JS.API.CONSUMER.>"],
        },
        subscribe: { allow: [replies] },
      };
    case "traffic": {
      // A stream's name is one token, so no pattern matches just those of the remote clusters.
      const cached: readonly Kind[] = CACHED_KINDS.traffic;
      const deny = [
        ...readingKinds(PUBLISHED_KINDS.filter((kind) => !cached.includes(kind))),
        ...reading(HISTORY_STREAM),
      ];
      return {
        publish: { allow: [hintSubject("route"), historySubject(service), ...reading("*")], deny },
        subscribe: { allow: [replies] },
      };
    }
    default:
      return {
        publish: { allow: [historySubject(service), ...readingKinds(CACHED_KINDS[service])] },
        subscribe: { allow: service === "analysis" ? [replies, hintSubject("route")] : [replies] },
      };
  }
}

function readingKinds(kinds: readonly Kind[]): string[] {
  return kinds.flatMap((kind) => reading(streamOf({ kind })));
}

function reading(stream: string): string[] {
  return [
    `$JS.API.CONSUMER.CREATE.${stream}`,
    ...["CREATE", "INFO", "MSG.NEXT", "DELETE"].map((verb) => `$JS.API.CONSUMER.${verb}.${stream}.*`),
  ];
}
