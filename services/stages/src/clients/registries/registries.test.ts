import { describe, expect, test } from "@jest/globals";
import { parseChallenge } from "./challenge.ts";
import { versionsInIndex } from "./chart-index.ts";
import { referredTo } from "./http.ts";
import { parseRepository } from "./repository.ts";

test.each([
  ["nginx", "https://index.docker.io", "library/nginx"],
  ["docker.io/nginx", "https://index.docker.io", "library/nginx"],
  ["acme/web", "https://index.docker.io", "acme/web"],
  ["registry.example.com:8443/a/b", "https://registry.example.com:8443", "a/b"],
  ["localhost/web", "http://localhost", "web"],
  ["[::1]:5000/web", "http://[::1]:5000", "web"],
  ["127.0.0.1.example.com/web", "https://127.0.0.1.example.com", "web"],
])("%s is served at %s", (name, origin, path) => {
  expect(parseRepository(name)).toEqual({ origin, path });
});

test.each([
  "web:1.0",
  "https://example.com/web",
  "example.com/a/../b",
  "example.com/",
  "u@example.com/web",
  "Web",
])("%s is not a repository", (name) => {
  expect(() => parseRepository(name)).toThrow("must be [HOST/]PATH");
});

test.each([
  ['Basic realm="bearer x"', { scheme: "basic" }],
  [
    'bearer service=hub, Realm="https://a/t?x=1,2"',
    { scheme: "bearer", realm: "https://a/t?x=1,2", service: "hub" },
  ],
  ['Basic realm="b", Bearer realm="https://a"', { scheme: "bearer", realm: "https://a" }],
  ["Negotiate", undefined],
])("the challenge %s", (header, expected) => {
  expect(parseChallenge(header)).toEqual(expected);
});

test.each([
  "http://example.com/",
  "file:///etc/hosts",
  "https://u:p@example.com/",
  "https://127.1/",
  "https://[fe80::1]/",
])("a registry cannot refer to %s", (reference) => {
  expect(() => referredTo(reference, new URL("https://example.com"))).toThrow("example.com referred to");
});

describe.each([
  ["small", ""],
  ["large", `# ${"x".repeat(300_000)}\n`],
])("a %s chart index", (_size, padding) => {
  const index = `apiVersion: v1
entries:
  web-ui:
  - version: 9.0.0
  "web":
  - dependencies:
    - name: cache
      version: 8.0.0
    description: |
      version: 7.0.0
    version: 1.10 # not 1.1
  - version: "1.2.0"
  worker:
  - version: 6.0.0
generated: today
${padding}`;
  const versions = (text, name = "web") => versionsInIndex(Buffer.from(text), name);

  test.each([
    ["as Helm writes it", index],
    ["saved on Windows", `\uFEFF${index.replaceAll("\n", "\r\n")}`],
    ["with indented lists", index.replace(/^(  -|    )/gm, "  $1")],
    [
      "as JSON",
      JSON.stringify({ padding, entries: { web: [{ version: "1.10" }, null, { version: "1.2.0" }] } }),
    ],
  ])("%s", (_name, text) => {
    expect(versions(text)).toEqual(["1.10", "1.2.0"]);
  });

  test("lacks a chart, or is no index", () => {
    expect(versions(index, "constructor")).toEqual([]);
    expect(versions(`<html>\n${padding}`)).toBeUndefined();
  });
});
