import { expect, test } from "@jest/globals";
import { coloursFor } from "../terminal/text.ts";
import { subjectIn } from "./subject.ts";
import { linesOf } from "./why.ts";

const subject = (kind, name, namespace = "shop") => ({ kind, name, namespace });
const stuck = (kind, name, message) => ({ subject: subject(kind, name), state: "Stuck", message });
const aborted = stuck("Rollout", "web", "is aborted");

test.each([
  ["one object is only the cause", { chain: [aborted] }, []],
  [
    "a chain is a tree, followed by the commands",
    {
      chain: [aborted, stuck("AnalysisRun", "web-1", "ended Failed"), stuck("Metric", "health", "failed")],
      remedies: [{ command: "slipway retry web", effect: "try again" }],
    },
    [
      "",
      "✗ Rollout web is aborted",
      "└─ ✗ AnalysisRun web-1 ended Failed",
      "   └─ ✗ Metric health failed",
      "",
      "To move on:",
      "  slipway retry web  # try again",
    ],
  ],
  [
    "a gap in another namespace is named with it",
    { chain: [aborted], gaps: [{ subject: subject("Rollout", "api", "other"), reason: "forbidden" }] },
    ["", "Not seen: Rollout other/api: forbidden"],
  ],
])("%s", (_name, fields, expected) => {
  const answer = { cause: "The cause.", remedies: [], gaps: [], ...fields };
  expect(linesOf(answer, "shop", { colours: coloursFor({}, {}) })).toEqual(["The cause.", ...expected]);
});

test.each([
  [["ro", "web"], "Rollout", "web"],
  [["stage/prod"], "Stage", "prod"],
  [["ibu"], "ImageBasedUpgrade", "upgrade"],
])("%j names a %s", (words, kind, name) => {
  expect(subjectIn(words)).toEqual({ kind, name });
});

test("an unknown kind is answered with the known ones", () => {
  expect(() => subjectIn(["pod/none"])).toThrow("the kinds are stage,");
});
