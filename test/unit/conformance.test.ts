import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { tempDir } from "../../packages/sandbox/src/testing/temp-dir.ts";
import { launch } from "../support/process.ts";

const conformance = (...files) => launch("npm", ["run", "-s", "conformance", "--", ...files]).finished;

const inTempDir = tempDir();

function saved(name, content) {
  const path = inTempDir(name);
  writeFileSync(path, content);
  return path;
}

const [first, second] = readFileSync("test/vectors/canary-replicas.jsonl", "utf8").split("\n");

test("every vector passes", async () => {
  const result = await conformance(
    "test/vectors/canary-replicas.jsonl",
    "test/vectors/conditions.jsonl",
    "test/vectors/ibu-transitions.jsonl",
    "test/vectors/freight-ids.jsonl",
    "test/vectors/traffic-shifting.jsonl",
  );
  expect(result).toMatchObject({ code: 0, stdout: "1965 passed, 0 failed\n" });
});

// Starting git, helm and kustomize takes most of the time, so test/stages/kargo-vectors.test.ts runs those lines.
test("the Promotions that start no program give their recorded results", async () => {
  const quick = readFileSync("test/vectors/kargo-promotions.jsonl", "utf8")
    .split("\n")
    .map((line) => (/"uses":"(git-|helm-|kustomize-build)/.test(line) ? "" : line));
  const result = await conformance(saved("kargo-promotions.jsonl", quick.join("\n")));
  expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d{3} passed, 0 failed\n$/) });
});

test("a wrong field and a broken line each fail, by line", async () => {
  const file = saved(
    "canary-replicas.jsonl",
    [first, second.replace('"maxSurge":0,"maxUnavailable":12', '"maxSurge":1,"maxUnavailable":12'), "{"].join(
      "\n",
    ),
  );
  const { code, stdout } = await conformance(file);
  expect([code, stdout.split("\n")]).toEqual([
    1,
    [expect.stringContaining(":2: expected"), expect.stringContaining(":3: "), "1 passed, 2 failed", ""],
  ]);
});

test.each(["utf8", "utf16le"])("a file saved on Windows as %s reads the same", async (encoding) => {
  const file = saved("canary-replicas.jsonl", Buffer.from(`\uFEFF${first}\r\n\r\n${second}\r\n`, encoding));
  expect(await conformance(file)).toMatchObject({ code: 0, stdout: "2 passed, 0 failed\n" });
});

test.each([
  ["unknown.jsonl", first, "must be named"],
  ["conditions.jsonl", "", "holds no vectors"],
])("%s is refused, not passed", async (name, content, message) => {
  expect(await conformance(saved(name, content))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
