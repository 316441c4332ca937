import { expect, test } from "@jest/globals";
import { planMessages } from "./plan.ts";

const object = {
  kind: "Rollout",
  metadata: { namespace: "shop", name: "web", annotations: { note: 'a "b" <!here> c/d' } },
};
const notification = {
  id: "1",
  at: 0,
  noun: "rollout",
  object,
  type: "Warning",
  reason: "RolloutAborted",
  message: "default",
};
const services = {
  "service.slack": "token: $token\napiURL: http://127.0.0.1/api",
  "service.webhook.hook": "url: http://127.0.0.1/base/",
};
const to = (service, recipient = "team") => ({ trigger: "on-rollout-aborted", service, recipient });
const sending = (template) => ({
  "trigger.on-rollout-aborted": "- send: [t]",
  "template.t": JSON.stringify(template),
});
const note = "{{.rollout.metadata.annotations.note}}";

function plan(entries, ...subscriptions) {
  const config = {
    source: "ns/cm",
    entries: { ...services, ...entries },
    secrets: new Map([["token", "s3: #$&\n"]]),
  };
  const { messages, errors } = planMessages(
    notification,
    subscriptions.length > 0 ? subscriptions : [to("slack")],
    config,
  );
  return { errors, requests: messages.map(({ outgoing }) => outgoing.request(0)) };
}

test("a secret's characters mean nothing to YAML, and its last newline is dropped", () => {
  expect(plan({}).requests).toMatchObject([
    { url: "http://127.0.0.1/api/chat.postMessage", headers: { authorization: "Bearer s3: #$&" } },
  ]);
});

test.each([
  ["one outgoing for a recipient named twice", {}, [to("slack"), to("slack")], 1],
  ["a service's own name", { "service.slack.eu": services["service.slack"] }, [to("eu")], 1],
  ["default triggers", { defaultTriggers: "[on-rollout-aborted]" }, [{ service: "hook", recipient: "" }], 1],
  [
    "a service's default triggers first",
    { defaultTriggers: "[on-rollout-aborted]", "defaultTriggers.hook": "[on-x]" },
    [{ service: "hook", recipient: "" }],
    0,
  ],
])("%s", (_name, entries, subscriptions, count) => {
  expect(plan(entries, ...subscriptions)).toMatchObject({ errors: [], requests: { length: count } });
});

test.each([
  [{}, to("pager"), 'the service "pager" is not configured in the ConfigMap ns/cm'],
  [
    { "service.email.mail": "host: x" },
    to("mail"),
    'service.email.mail: the service type "email" is not supported, only slack and webhook',
  ],
  [
    { "service.slack": "token: pass$word" },
    to("slack"),
    "service.slack: token refers to a key that the Secret lacks",
  ],
  [{ "service.slack": 'token: "hunter2' }, to("slack"), "service.slack: line 1 is not valid YAML"],
  [{ "service.slack": "" }, to("slack"), "service.slack: token: is required"],
  [
    { "service.webhook.x": "url: file:///hunter2" },
    to("x"),
    "service.webhook.x: url: must be an http or https URL",
  ],
  [{}, to("slack", ""), 'the subscription to "slack" names no channel'],
  [
    {},
    { service: "slack", recipient: "a" },
    'the subscription to "slack" names no trigger, and there are no defaultTriggers',
  ],
])("a fault is named without its value, and stops nobody else (%#)", (entries, subscription, error) => {
  expect(plan(entries, subscription, to("hook"))).toMatchObject({
    errors: [error],
    requests: [{ url: "http://127.0.0.1/base/" }],
  });
});

test("a recipient that looks like a URL is only a name", () => {
  const [request] = plan({}, to("hook", "http://127.0.0.2/")).requests;
  expect(request.url).toBe("http://127.0.0.1/base/");
  expect(JSON.parse(request.body).recipient).toBe("http://127.0.0.2/");
});

test("one object reaches only so many recipients", () => {
  expect(plan({}, ...Array.from({ length: 21 }, (_, index) => to("slack", `c${index}`)))).toMatchObject({
    errors: ["only the first 20 recipients of on-rollout-aborted are told"],
    requests: { length: 20 },
  });
});

test.each([
  ["no template", {}, { text: "default", mrkdwn: false, parse: "none", link_names: false }],
  [
    "a custom message",
    sending({ message: "*{{.rollout.metadata.name}}* {{.message}}" }),
    { text: "*web* default", mrkdwn: true },
  ],
  [
    "a stock sentence, which gives way to the default but keeps its attachments",
    sending({
      message: "Rollout {{.rollout.metadata.name}} has been aborted.",
      email: {},
      slack: { attachments: `[{"title": "${note}"}]`, icon: ":x:" },
    }),
    { text: "default", attachments: [{ title: 'a "b" &lt;!here&gt; c/d' }], icon_emoji: ":x:" },
  ],
])("Slack's message with %s", (_name, entries, expected) => {
  const { errors, requests } = plan(entries);
  expect(errors).toEqual([]);
  expect(JSON.parse(requests[0].body)).toMatchObject(expected);
});

test.each([
  [sending({ message: "{{now}}" }), "the template of on-rollout-aborted: the function now is not supported"],
  [
    sending({ slack: { blocks: "[{" } }),
    "the template of on-rollout-aborted: slack.blocks does not give a JSON list",
  ],
  [
    sending({ slack: { groupingKey: "a" } }),
    "the template of on-rollout-aborted: groupingKey is not supported",
  ],
  [{ "trigger.on-rollout-aborted": "- send: [t]" }, "trigger.on-rollout-aborted: there is no template.t"],
  [
    { "trigger.on-rollout-aborted": "- when: a == 1" },
    "trigger.on-rollout-aborted: when and oncePer are not supported",
  ],
])("what cannot be rendered gets the default message (%#)", (entries, error) => {
  const { errors, requests } = plan(entries);
  expect(errors).toEqual([`${error}; the default message is sent`]);
  expect(JSON.parse(requests[0].body).text).toBe("default");
});

test.each([
  [
    "JSON",
    {},
    { method: "put", path: `/a/${note}`, body: `{"n": "${note}"}` },
    {
      method: "PUT",
      url: "http://127.0.0.1/base/a/a%20%22b%22%20%3C!here%3E%20c%2Fd",
      body: '{"n": "a \\"b\\" <!here> c/d"}',
    },
  ],
  [
    "a form",
    {
      "service.webhook.hook":
        "url: http://127.0.0.1\nheaders: [{name: Content-Type, value: application/x-www-form-urlencoded}]",
    },
    { method: "POST", body: `n=${note}` },
    { body: "n=a%20%22b%22%20%3C!here%3E%20c%2Fd" },
  ],
  [
    "Slack's incoming webhook",
    { "service.webhook.hook": "url: https://hooks.slack.com/services/x" },
    { method: "POST", body: `"${note}"` },
    { body: '"a \\"b\\" &lt;!here&gt; c/d"' },
  ],
  ["nothing", {}, {}, { method: "GET", body: undefined }],
])("a webhook's template escapes values for %s", (_name, entries, hook, expected) => {
  expect(plan({ ...entries, ...sending({ webhook: { hook } }) }, to("hook"))).toMatchObject({
    errors: [],
    requests: [expected],
  });
});
