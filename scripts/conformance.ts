// Runs files of test vectors through the production functions. A file's base name says which.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "@slipway/async";
import { z } from "zod";
import { checkCanaryReplicas } from "./conformance/canary-replicas.ts";
import { checkCondition } from "./conformance/conditions.ts";
import { checkFreightId } from "./conformance/freight-ids.ts";
import { checkIbuTransition } from "./conformance/ibu-transitions.ts";
import { checkTrafficShifting } from "./conformance/traffic-shifting.ts";

interface Comparison {
  readonly actual: unknown;
  readonly expected: unknown;
}

interface Checker {
  readonly check: (vector: unknown) => Comparison | Promise<Comparison>;
  readonly close?: () => Promise<void>;
}

const CHECKERS = new Map<string, () => Checker | Promise<Checker>>([
  ["canary-replicas.jsonl", () => ({ check: checkCanaryReplicas })],
  ["conditions.jsonl", () => ({ check: checkCondition })],
  ["freight-ids.jsonl", () => ({ check: checkFreightId })],
  ["ibu-transitions.jsonl", () => ({ check: checkIbuTransition })],
  ["kargo-promotions.jsonl", async () => (await import("@slipway/stages/testing/cases")).startChecker()],
  ["traffic-shifting.jsonl", () => ({ check: checkTrafficShifting })],
]);

/** One entry for each line of the file: undefined if it passed, and otherwise what went wrong. */
async function checkFile(path: string): Promise<(string | undefined)[]> {
  const start = CHECKERS.get(basename(path));
  if (start === undefined)
    throw new Error(`${path}: the file must be named ${[...CHECKERS.keys()].join(" or ")}`);
  const lines = textOf(readFileSync(path))
    .split(/\r\n|\r|\n/)
    .map((line, index) => ({ line, place: `${path}:${index + 1}` }))
    .filter(({ line }) => line.trim() !== "");
  if (lines.length === 0) throw new Error(`${path}: the file holds no vectors`);

  const checker = await start();
  const outcomes = await Promise.all(lines.map(({ line, place }) => checkLine(checker, line, place)));
  await checker.close?.();
  return outcomes;
}

/** Editors and shells on Windows save with a byte order mark, some as UTF-16. */
function textOf(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString("hex");
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}

async function checkLine({ check }: Checker, line: string, place: string): Promise<string | undefined> {
  try {
    const { actual, expected } = await check(JSON.parse(line));
    return isDeepStrictEqual(actual, expected)
      ? undefined
      : `${place}: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`;
  } catch (error) {
    return `${place}: ${error instanceof z.ZodError ? z.prettifyError(error).replaceAll("\n", " ") : messageOf(error)}`;
  }
}

try {
  const files = process.argv.slice(2);
  if (files.length === 0) throw new Error("name the files: npm run -s conformance -- FILE...");
  const outcomes: (string | undefined)[] = [];
  for (const file of files) outcomes.push(...(await checkFile(file)));
  const failures = outcomes.filter((outcome) => outcome !== undefined);
  console.log(
    [...failures, `${outcomes.length - failures.length} passed, ${failures.length} failed`].join("\n"),
  );
  process.exitCode = failures.length === 0 ? 0 : 1;
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 2;
}
