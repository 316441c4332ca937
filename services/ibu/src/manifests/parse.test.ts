import { expect, test } from "@jest/globals";
import { inWaves, parseManifests } from "./parse.ts";

const map = (name, annotations = "{}") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, annotations: ${annotations}}\n`;
const inWave = (name, wave) => map(name, `{lca.openshift.io/apply-wave: "${wave}"}`);

test("a file as people save it reads like a clean one", () => {
  const saved = `\uFEFF# Ours\n---\n${map("a")}---\n# Nothing yet\n---\n`.replaceAll("\n", "\r\n");
  expect(parseManifests(saved, "file")).toEqual(parseManifests(map("a"), "file"));
  expect(parseManifests("", "file")).toEqual([]);
});

test("values are read as kubectl reads them", () => {
  expect(parseManifests(`${map("a")}mode: 0644\nday: 2026-01-02\n`, "file")).toMatchObject([
    { mode: 420, day: "2026-01-02" },
  ]);
});

test("waves go by number, with the unnumbered last", () => {
  const manifests = parseManifests(
    [map("z"), inWave("b", 10), inWave("a", 9), inWave("c", 10)].join("---\n"),
    "file",
  );
  expect(inWaves(manifests).map((wave) => wave.map(({ metadata }) => metadata.name))).toEqual([
    ["a"],
    ["b", "c"],
    ["z"],
  ]);
});

test.each([
  ["password: [hunter2", /^file: line 1 is not valid YAML$/],
  ["just words", "document 1: "],
  [`${map("a")}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {}`, "document 2: metadata.name is missing"],
  [map("../a"), "metadata.name is not a name"],
  [map("a").replace("v1", "../v1"), "apiVersion is not GROUP/VERSION"],
  [inWave("a", "soon"), "is not a whole number"],
  [
    "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: a}}",
    "a Subscription cannot be",
  ],
])("%j is rejected", (text, message) => {
  expect(() => parseManifests(text, "file")).toThrow(message);
});
