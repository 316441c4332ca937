import { createHmac } from "node:crypto";
import { basicAuthorization } from "@slipway/http";
import { timestamp } from "@slipway/resources";
import type { Template, WebhookService } from "./config.ts";
import {
  type Destination,
  joinedUrl,
  type OutgoingMessage,
  type Notification,
  templateRoot,
} from "./message.ts";
import { triggerOf } from "./subscriptions.ts";
import { inJson, inSlackLayout, inUrl, verbatim } from "./templates/escapes.ts";
import { type Escape, render } from "./templates/render.ts";

/** Slipway's JSON document, or else the request that the template describes for this service. */
export function webhookMessage(
  service: WebhookService,
  to: Destination,
  notification: Notification,
  template: Template,
): OutgoingMessage {
  const { basicAuth, signingSecret } = service;
  const headers: Record<string, string> = {
    "content-type": "application/json",
    ...Object.fromEntries(service.headers.map(({ name, value }) => [name.toLowerCase(), value])),
    ...(basicAuth && { authorization: basicAuthorization(basicAuth.username, basicAuth.password) }),
    "slipway-id": notification.id,
  };
  const root = templateRoot(notification, to);
  const isSlack = new URL(service.url).hostname === "hooks.slack.com";
  const inText = isSlack ? inSlackLayout : verbatim;
  const inBody: Escape = headers["content-type"]?.includes("x-www-form-urlencoded") ? inUrl : inJson(inText);

  function defaultBody(): string {
    const text = render(template.message || "{{.message}}", root, inText);
    return JSON.stringify(isSlack ? { text } : documentOf(notification, to, text));
  }

  const custom = new Map(Object.entries(template.webhook ?? {})).get(to.service);
  const method = custom?.method ?? "POST";
  const url = custom?.path ? joinedUrl(service.url, render(custom.path, root, inUrl)) : service.url;
  const body = custom ? render(custom.body ?? "", root, inBody) : defaultBody();
  return {
    insecure: service.insecureSkipVerify,
    request: (now) => ({
      method,
      url,
      headers: { ...headers, ...(signingSecret && signature(signingSecret, body, now)) },
      body: body || undefined,
    }),
  };
}

function documentOf(
  { id, at, type, reason, object }: Notification,
  { recipient }: Destination,
  message: string,
): object {
  const { apiVersion, kind, metadata } = object;
  return {
    id,
    time: timestamp(at),
    trigger: triggerOf(reason),
    type,
    object: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
    recipient,
    message,
  };
}

function signature(secret: string, body: string, now: number): Record<string, string> {
  const seconds = String(Math.floor(now / 1000));
  const digest = createHmac("sha256", secret).update(`${seconds}.${body}`).digest("hex");
  return { "slipway-timestamp": seconds, "slipway-signature": `sha256=${digest}` };
}
