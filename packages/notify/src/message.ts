import type { HttpReply, HttpRequest } from "@slipway/http";
import type { Event } from "@slipway/kube";
import type { KubeObject } from "@slipway/resources";

/** An Event and the object that it is about. Its message is the default one, in plain text. */
export interface Notification extends Pick<Event, "type" | "reason" | "message"> {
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

export interface ReplyError {
  /** Quotes no URL, header or body, so it is fit for a log or an Event. */
  readonly cause: string;
  /** Whether the same request may work later. */
  readonly isRetryable: boolean;
}

/** One message in the form that its service takes. */
export interface OutgoingMessage {
  readonly insecure: boolean;
  /** Made anew for each attempt, because a signature covers the time. */
  request(now: number): HttpRequest;
  /** For a service that reports errors in a 2xx reply. */
  errorIn?(reply: HttpReply): ReplyError | undefined;
}

export function templateRoot({ noun, object, message }: Notification, { recipient }: Destination): object {
  return { [noun]: object, message, recipient };
}

export function joinedUrl(base: string, path: string): string {
  return `${base.replace(/\/+$/, "")}/${path.replace(/^\/+/, "")}`;
}
