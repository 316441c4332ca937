import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { build } from "esbuild";
import { tempDir } from "../../packages/sandbox/src/testing/temp-dir.ts";
import { optionsFor } from "../../scripts/bundle.js";

const inTempDir = tempDir();

test("a CommonJS library that is loaded on first use keeps its named exports in the bundle", async () => {
  const contents =
    'console.log(typeof (await import("@aws-sdk/credential-providers")).fromNodeProviderChain);';
  await build({
    ...optionsFor("slipway"),
    entryPoints: undefined,
    stdin: { contents, resolveDir: `${process.cwd()}/services/analysis` },
    outdir: inTempDir("out"),
    outExtension: { ".js": ".mjs" },
    sourcemap: false,
  });
  expect(execFileSync(process.execPath, [inTempDir("out/stdin.mjs")], { encoding: "utf8" })).toBe(
    "function\n",
  );
});
