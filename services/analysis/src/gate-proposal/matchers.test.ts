import { expect, test } from "@jest/globals";
import { revisionLabelOf, scopesOf } from "./matchers.ts";

const scopeOf = (name: string) => scopesOf({ name, matchLabels: {} })[0];
const matches = (matcher: string, pod: string) =>
  new RegExp(`^${JSON.parse(matcher.replace("pod=~", ""))}$`).test(pod);
/** As the API server generates it. */
const podOf = (name: string) => `${`${name}-6d4b9c7f58-`.slice(0, 58)}b2x7k`;

test.each([3, 46, 47, 56, 57, 58, 70])("a name of %i characters finds its pods", (length) => {
  const name = "w.b".padEnd(length, "a");
  expect(matches(scopeOf(name).pods, podOf(name))).toBe(true);
  expect(matches(scopeOf(name).pods, podOf(name.replace(".", "e")))).toBe(false);
});

test.each([podOf("web-api"), "web-agent-b2x7k", "web-0"])("%s is no pod of web", (pod) => {
  expect(matches(scopeOf("web").pods, pod)).toBe(false);
});

test("a pod's name tells revisions apart only while it holds the whole hash", () => {
  const labelOf = (name: string, series = []) => revisionLabelOf(name, scopeOf(name), series)?.label;
  expect(labelOf("a".repeat(46))).toBe("pod");
  expect(labelOf("a".repeat(47))).toBeUndefined();
  expect(labelOf("a".repeat(47), [{ pod_template_hash: "6d4b9c7f58" }])).toBe("rollouts_pod_template_hash");
});
