import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { GIT_STEPS } from "../../services/stages/src/steps/git/index.ts";
import { describeWithCorpus, inCorpus } from "../support/corpus.ts";

function stepsIn(node) {
  if (typeof node !== "object" || node === null) return [];
  return typeof node.uses === "string" ? [node] : Object.values(node).flatMap(stepsIn);
}

describeWithCorpus("Kargo's examples of git steps", () => {
  test("fit the steps' schemas", () => {
    const steps = readdirSync(inCorpus("kargo/steps"))
      .flatMap((name) =>
        stepsIn(parse(readFileSync(inCorpus("kargo/steps", name), "utf8"))).map((step) => ({
          name,
          ...step,
        })),
      )
      .filter(({ uses }) => uses in GIT_STEPS);
    const problems = steps.flatMap(({ name, uses, config }) =>
      (GIT_STEPS[uses].config.safeParse(config).error?.issues ?? []).map(
        ({ path, message }) => `${name}: ${uses} ${path.join(".")}: ${message}`,
      ),
    );
    expect(problems).toEqual([]);
    expect(new Set(steps.map(({ uses }) => uses))).toEqual(new Set(Object.keys(GIT_STEPS)));
  });
});
