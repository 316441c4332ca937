import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { STEP_FUNCTIONS } from "../../expressions/step-environment.ts";
import { STEPS } from "../../steps/index.ts";

const text = readFileSync("test/vectors/kargo-promotions.jsonl", "utf8");
const steps = text.match(/.+/g).flatMap((line) => JSON.parse(line).steps);

/** Kargo's results have not been recorded for these. They have only their own tests. */
const UNRECORDED_STEPS = /^(argocd-.*|tar|github-push)$/;
const UNRECORDED_FIELDS = ["bodyFromFile"];

test.each([...STEPS].filter(([name, { config }]) => config.shape && !UNRECORDED_STEPS.test(name)))(
  "the vectors have %s with and without each optional field",
  (name, { config }) => {
    const configs = steps.filter(({ uses }) => uses === name).map((step) => step.config ?? {});
    const optional = Object.keys(config.shape).filter((field) => config.shape[field].safeParse().success);
    const isUntried = (field) => new Set(configs.map((each) => field in each)).size < 2;
    expect(configs).not.toEqual([]);
    expect(optional.filter((field) => isUntried(field) && !UNRECORDED_FIELDS.includes(field))).toEqual([]);
  },
);

test("the vectors call every function", () => {
  const uncalled = STEP_FUNCTIONS.filter((name) => !new RegExp(`\\b${name}\\(`).test(text));
  expect(uncalled).toEqual([]);
});
