import { expect, test } from "@jest/globals";
import { imageChangeIn, oneNameIn } from "./arguments.ts";

test.each([
  ["web", "web"],
  ["rollout web", "web"],
  ["rollouts web", "web"],
  ["ro web", "web"],
  ["Rollout/web", "web"],
  ["rollouts.argoproj.io/web", "web"],
  ["ro/rollout", "rollout"],
  ["rollout", "rollout"],
])("%s names %s", (words, name) => {
  expect(oneNameIn(words.split(" "))).toBe(name);
});

test.each(["pod web", "deployment/web", "rollout/", "web api", "rollout web api", "ro/a/b"])(
  "%s is refused",
  (words) => {
    expect(() => oneNameIn(words.split(" "))).toThrow(/^expected .*rollout\/NAME/);
  },
);

test("images follow the name, however it is spelt", () => {
  expect(imageChangeIn(["rollout", "web", "app=web@sha256:1f", "*=base"])).toEqual({
    name: "web",
    images: { app: "web@sha256:1f", "*": "base" },
  });
});

test.each([
  ["web", "at least one"],
  ["app=web:2", "the name of a Rollout"],
  ["web app=", "is not CONTAINER=IMAGE"],
  ["web app=a proxy", "is not CONTAINER=IMAGE"],
  ["web app=a app=b", "more than once"],
])("set image %s is refused", (words, message) => {
  expect(() => imageChangeIn(words.split(" "))).toThrow(message);
});
