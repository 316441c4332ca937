import type { HttpReply } from "@slipway/http";
import { z } from "zod";
import { ConfigError } from "./config-error.ts";
import type { SlackService, Template } from "./config.ts";
import {
  type Destination,
  type ReplyError,
  joinedUrl,
  type OutgoingMessage,
  type Notification,
  templateRoot,
} from "./message.ts";
import { inJson, inSlackLayout, inSlackText, verbatim } from "./templates/escapes.ts";
import { render } from "./templates/render.ts";

const RETRYABLE_ERRORS = new Set([
  "fatal_error",
  "internal_error",
  "rate_limited",
  "ratelimited",
  "request_timeout",
  "service_unavailable",
]);

const answer = z.object({
  ok: z.boolean(),
  error: z
    .string()
    .regex(/^[a-z_]{1,60}$/)
    .catch("an unknown error"),
});

/** A call of `chat.postMessage`. */
export function slackMessage(
  service: SlackService,
  to: Destination,
  notification: Notification,
  { message, slack = {} }: Template,
): OutgoingMessage {
  if (slack.groupingKey) throw new ConfigError("groupingKey is not supported");
  const root = templateRoot(notification, to);
  const setting = (name: "username" | "icon"): string | undefined =>
    slack[name] ? render(slack[name], root, verbatim) : service[name];
  const icon = setting("icon");
  const body = JSON.stringify({
    channel: to.recipient,
    text: message ? render(message, root, inSlackText) : inSlackText(notification.message),
    mrkdwn: Boolean(message),
    parse: "none",
    link_names: false,
    unfurl_links: false,
    unfurl_media: false,
    attachments: layout("attachments", slack.attachments, root),
    blocks: layout("blocks", slack.blocks, root),
    username: setting("username"),
    [icon?.startsWith(":") ? "icon_emoji" : "icon_url"]: icon,
  });
  return {
    insecure: service.insecureSkipVerify,
    request: () => ({
      method: "POST",
      url: joinedUrl(service.apiURL, "chat.postMessage"),
      headers: {
        authorization: `Bearer ${service.token}`,
        "content-type": "application/json; charset=utf-8",
      },
      body,
    }),
    errorIn,
  };
}

function layout(field: string, template: string | undefined, root: object): unknown {
  if (!template) return undefined;
  const list = jsonIn(render(template, root, inJson(inSlackLayout)));
  if (!Array.isArray(list)) throw new ConfigError(`slack.${field} does not give a JSON list`);
  return list;
}

function errorIn({ body }: HttpReply): ReplyError | undefined {
  const { data } = answer.safeParse(jsonIn(body));
  if (data === undefined) return { cause: "the reply is not Slack's; check apiURL", isRetryable: false };
  return data.ok
    ? undefined
    : { cause: `Slack answered ${data.error}`, isRetryable: RETRYABLE_ERRORS.has(data.error) };
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
