import { expect, test } from "@jest/globals";
import { subscriptionsIn } from "./subscriptions.ts";

const read = (key, value) => subscriptionsIn({ [`notifications.argoproj.io/${key}`]: value });

test.each([
  ["subscribe.on-a.slack", " one; two;\n", ["on-a slack one", "on-a slack two"]],
  ["subscribe.on-a.hook", "", ["on-a hook "]],
  ["subscribe.slack", "one", ["undefined slack one"]],
  [
    "subscriptions",
    "- trigger: [on-a, on-b]\n  destinations: [{service: slack, recipients: [1]}]",
    ["on-a slack 1", "on-b slack 1"],
  ],
  ["subscriptions", "\ufeff# none named\r\n- destinations:\r\n  - service: hook\r\n", ["undefined hook "]],
  ["subscriptions", "", []],
  ["other", "one", []],
])("%s: %j", (key, value, expected) => {
  const { subscriptions, errors } = read(key, value);
  expect(
    subscriptions.map(({ trigger, service, recipient }) => `${trigger} ${service} ${recipient}`),
  ).toEqual(expected);
  expect(errors).toEqual([]);
});

test.each([
  ["- trigger: [on-a", "line 1 is not valid YAML"],
  ["- trigger: [on-a]", "0.destinations: is required"],
])("a list that is %j is named as the fault", (value, fault) => {
  expect(read("subscriptions", value).errors).toEqual([
    `the annotation notifications.argoproj.io/subscriptions: ${fault}`,
  ]);
});
