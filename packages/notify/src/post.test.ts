import { expect, test } from "@jest/globals";
import { closedAddress, redirect, reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { post } from "./post.ts";
import { slackMessage } from "./slack.ts";
import { SLACK_TOKEN, slackStandIn } from "./testing/slack.ts";

const serve = useServers();
const limited = (wait) => (response) => response.writeHead(429, { "retry-after": wait }).end();

function tell(url, recipient = "team", token = SLACK_TOKEN) {
  const notification = { noun: "rollout", object: {}, message: "hello" };
  return post(
    slackMessage({ apiURL: `${url}/api/`, token }, { recipient }, notification, {}),
    new AbortController().signal,
  ).catch(({ message, isRetryable, retryAfterMs }) => ({ cause: message, isRetryable, retryAfterMs }));
}

test.each([
  ["accepts", "team", SLACK_TOKEN, undefined],
  [
    "knows no such channel",
    "missing",
    SLACK_TOKEN,
    { cause: "Slack answered channel_not_found", isRetryable: false },
  ],
  ["refuses the token", "team", "wrong", { cause: "Slack answered invalid_auth", isRetryable: false }],
])("Slack %s", async (_name, channel, token, error) => {
  expect(await tell((await serve(slackStandIn)).url, channel, token)).toEqual(error);
});

test.each([
  ["a limit in seconds", limited("30"), { isRetryable: true, retryAfterMs: 30_000 }],
  [
    "a limit until a date",
    limited("Fri, 01 Jan 2100 00:00:00 GMT"),
    { isRetryable: true, retryAfterMs: expect.any(Number) },
  ],
  ["a limit that makes no sense", limited("soon"), { isRetryable: true, retryAfterMs: undefined }],
  ["an outage", reply(SLACK_TOKEN, 503), { cause: "the receiver answered 503", isRetryable: true }],
  ["a rejection", reply(SLACK_TOKEN, 403), { cause: "the receiver answered 403", isRetryable: false }],
  ["Slack's internal error", reply({ ok: false, error: "internal_error" }), { isRetryable: true }],
  [
    "an error that repeats the token",
    reply({ ok: false, error: SLACK_TOKEN }),
    { cause: "Slack answered an unknown error" },
  ],
  [
    "some other page",
    reply("<html>"),
    { cause: "the reply is not Slack's; check apiURL", isRetryable: false },
  ],
])("%s", async (_name, handler, error) => {
  expect(await tell((await serve(handler)).url)).toMatchObject(error);
});

test("a receiver that is down is worth another attempt", async () => {
  expect(await tell(await closedAddress())).toEqual({ cause: "connect ECONNREFUSED", isRetryable: true });
});

test("a token that cannot be a header is not quoted", async () => {
  const error = await tell((await serve(slackStandIn)).url, "team", "hunter2\nx");
  expect(error).toMatchObject({ cause: expect.not.stringContaining("hunter2"), isRetryable: false });
});

test.each([301, 302, 307, 308])("a %d leads nowhere", async (status) => {
  const elsewhere = await serve(slackStandIn);
  const { url } = await serve(redirect(status, `${elsewhere.url}/api/chat.postMessage`));
  expect(await tell(url)).toMatchObject({
    cause: expect.stringContaining("redirects are not followed"),
    isRetryable: false,
  });
  expect(elsewhere.requests).toEqual([]);
});
