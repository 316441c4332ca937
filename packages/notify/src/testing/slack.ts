import type { Handler } from "@slipway/http/testing/server";

export const SLACK_TOKEN = "xoxb-test-token";

/** A stand-in for Slack's `chat.postMessage`, following its API reference: an error is a 200 whose `ok` is false. */
export const slackStandIn: Handler = (response, { method, url, headers, body }) => {
  function errorIn(): string | undefined {
    if (method !== "POST" || url !== "/api/chat.postMessage") return "unknown_method";
    if (headers.authorization !== `Bearer ${SLACK_TOKEN}`)
      return headers.authorization ? "invalid_auth" : "not_authed";
    if (!headers["content-type"]?.startsWith("application/json")) return "invalid_post_type";
    const { channel, text, blocks, attachments } = JSON.parse(body) as Record<string, unknown>;
    if (!channel || channel === "missing") return "channel_not_found";
    return text || blocks || attachments ? undefined : "no_text";
  }
  const error = errorIn();
  response
    .setHeader("content-type", "application/json")
    .end(JSON.stringify({ ok: error === undefined, error }));
};
