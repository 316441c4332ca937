// The steps in Kargo's documentation, read in place.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { renderConfig } from "../../services/stages/src/expressions/config.ts";
import { validateStep } from "../../services/stages/src/reconcilers/promotions/validation.ts";
import { STEPS } from "../../services/stages/src/steps/index.ts";
import { evaluatorFor } from "../../services/stages/src/steps/testing/run-step.ts";
import { describeWithCorpus, inCorpus } from "../support/index.ts";

/** This one shows how to read an output, and leaves out fields that Kargo requires too. */
const ABRIDGED = "steps/promotion-tasks-6.yaml";

/** A number, so that each field has to take it as one, or ask for its text. */
const STAND_IN = "${{ 7 }}";

function stepsIn(data) {
  if (typeof data !== "object" || data === null) return [];
  return typeof data.uses === "string" ? [data] : Object.values(data).flatMap(stepsIn);
}

function corpusSteps() {
  const files = ["steps", "manifests"].flatMap((dir) =>
    readdirSync(inCorpus("kargo", dir)).map((file) => `${dir}/${file}`),
  );
  return files.flatMap((file) =>
    parseAllDocuments(readFileSync(inCorpus("kargo", file), "utf8"))
      .flatMap((document) => stepsIn(document.toJS()))
      .map((step) => ({ file, step })),
  );
}

async function problemOf(step) {
  const config = JSON.parse(JSON.stringify(step.config ?? {}), (_key, value) =>
    typeof value === "string" ? value.replace(/\$\{\{.*?\}\}/gs, () => STAND_IN) : value,
  );
  try {
    await renderConfig(config, STEPS.get(step.uses)!.config, (templates) => evaluatorFor().render(templates));
    return undefined;
  } catch (error) {
    return error.message;
  }
}

describeWithCorpus("Kargo's documented steps", () => {
  test("all exist, and have a valid config", async () => {
    const steps = corpusSteps().filter(({ file }) => file !== ABRIDGED);
    const problems = [];
    for (const { file, step } of steps) {
      const problem = validateStep(step) ?? (await problemOf(step));
      if (problem) problems.push(`${file} ${step.uses}: ${problem}`);
    }
    expect(steps.length).toBeGreaterThan(80);
    expect(problems).toEqual([]);
  });
});
