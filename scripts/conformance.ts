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

type Check = (vector: unknown) => { actual: unknown; expected: unknown };

const CHECKS = new Map<string, Check>([
  ["canary-replicas.jsonl", checkCanaryReplicas],
  ["conditions.jsonl", checkCondition],
  ["freight-ids.jsonl", checkFreightId],
  ["ibu-transitions.jsonl", checkIbuTransition],
  ["traffic-shifting.jsonl", checkTrafficShifting],
]);

/** One entry for each line of the file: undefined if it passed, and otherwise what went wrong. */
function checkFile(path: string): (string | undefined)[] {
  const check = CHECKS.get(basename(path));
  if (check === undefined)
    throw new Error(`${path}: the file must be named ${[...CHECKS.keys()].join(" or ")}`);
  const outcomes = textOf(readFileSync(path))
    .split(/\r\n|\r|\n/)
    .flatMap((line, index) => (line.trim() === "" ? [] : [checkLine(check, line, `${path}:${index + 1}`)]));
  if (outcomes.length === 0) throw new Error(`${path}: the file holds no vectors`);
  return outcomes;
}

/** Editors and shells on Windows save with a byte order mark, some as UTF-16. */
function textOf(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString("hex");
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}

function checkLine(check: Check, line: string, place: string): string | undefined {
  try {
    const { actual, expected } = check(JSON.parse(line));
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
  const outcomes = files.flatMap(checkFile);
  const failures = outcomes.filter((outcome) => outcome !== undefined);
  console.log(
    [...failures, `${outcomes.length - failures.length} passed, ${failures.length} failed`].join("\n"),
  );
  process.exitCode = failures.length === 0 ? 0 : 1;
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 2;
}
