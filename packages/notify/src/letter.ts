import type { HttpReply, HttpRequest } from "@slipway/http";
import type { Event } from "@slipway/kube";
import type { KubeObject } from "@slipway/resources";

/** Something that happened to an object. The notice's message is the default one, in plain text. */
export interface News extends Pick<Event, "type" | "reason" | "message"> {
  readonly id: string;
  readonly at: number;
  readonly object: KubeObject;
  /** What templates call the object. */
  readonly noun: string;
}

export interface Destination {
  readonly service: string;
  readonly recipient: string;
}

export interface Failure {
  /** Quotes no URL, header or body, so it is fit for a log or an Event. */
  readonly cause: string;
  /** Whether the same request may work later. */
  readonly passing: boolean;
  readonly retryAfterMs?: number | undefined;
}

/** One message in the form that its service takes. */
export interface Letter {
  readonly insecure: boolean;
  /** Made anew for each attempt, because a signature covers the time. */
  request(now: number): HttpRequest;
  /** Judges a 2xx reply, for a service that reports failures in one. */
  failureIn?(reply: HttpReply): Failure | undefined;
}

export function templateRoot({ noun, object, message }: News, { recipient }: Destination): object {
  return { [noun]: object, message, recipient };
}

export function joinedUrl(base: string, path: string): string {
  return `${base.replace(/\/+$/, "")}/${path.replace(/^\/+/, "")}`;
}
