import { expect, test } from "@jest/globals";
import { type ExperimentSpec, type ExperimentTemplate, POD_HASH_LABEL } from "@slipway/resources";
import { experiment, observed, START, template } from "./testing/builders.ts";
import { outcome } from "./testing/outcome.ts";
import { validationError } from "./validation.ts";

const withTemplate = (overrides: Partial<ExperimentTemplate>) => ({
  templates: [template("canary", overrides)],
});
const pods = (container: object) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "web", ...container }] },
});
const check = { name: "check", templateName: "errors" };
const preview = { service: { name: "preview" } };

test.each<[string, Partial<ExperimentSpec>]>([
  ["spec.templates: Required value", { templates: [] }],
  [
    "spec.templates: Invalid value: 101",
    { templates: Array.from({ length: 101 }, (_, n) => template(`t${n}`)) },
  ],
  [
    "spec.analyses: Invalid value: 101",
    { analyses: Array.from({ length: 101 }, (_, n) => ({ ...check, name: `a${n}` })) },
  ],
  ['spec.duration: Invalid value: "60"', { duration: "60" }],
  ['spec.duration: Invalid value: "-1m"', { duration: "-1m" }],
  ["spec.scaleDownDelaySeconds: Invalid value: -1", { scaleDownDelaySeconds: -1 }],
  ["spec.templates[0].name: Required value", withTemplate({ name: "" })],
  ['spec.templates[1].name: Invalid value: "a"', { templates: [template("a"), template("a")] }],
  ['spec.analyses[1].name: Invalid value: "check"', { analyses: [check, check] }],
  ["spec.templates[0].replicas: Invalid value: -1", withTemplate({ replicas: -1 })],
  ["spec.templates[0].minReadySeconds: Invalid value: 601", withTemplate({ minReadySeconds: 601 })],
  ["spec.templates[0].selector: Required value", withTemplate({ selector: {} })],
  [
    "spec.templates[0].template.metadata.labels: Invalid value",
    withTemplate({ selector: { matchLabels: { app: "db" } } }),
  ],
  [
    "spec.templates[0].template.spec.containers[0].image: Required value",
    withTemplate({ template: pods({}) }),
  ],
  [
    'spec.templates[1].service.name: Invalid value: "preview"',
    { templates: [template("a", preview), template("b", preview)] },
  ],
])("%s", (error, spec) => {
  const message = expect.stringContaining(`The Experiment "trial" is invalid: ${error}`);
  expect(outcome(observed(experiment(spec)), START)).toMatchObject({
    writes: ["patch Experiment trial"],
    status: { phase: "Error", message, conditions: [{ type: "InvalidSpec", status: "True", message }] },
  });
});

test("a selector may carry the hash of the ReplicaSet that it was copied from", () => {
  const selector = { matchLabels: { app: "web", [POD_HASH_LABEL]: "stable" } };
  expect(validationError(experiment(withTemplate({ selector })))).toBeUndefined();
});

test("an invalid Experiment starts once it is mended", () => {
  const { status } = outcome(observed(experiment({ duration: "60" })), START);
  const mended = outcome(observed(experiment({ duration: "60s" }, status)), START);
  expect(mended.status).toMatchObject({
    phase: "Pending",
    conditions: [{ type: "Progressing" }, { type: "BestProgress" }],
  });
  expect(mended.status.message).toBeUndefined();
});

test("a bad edit does not undo a result", () => {
  expect(outcome(observed(experiment({ duration: "60" }, { phase: "Successful" })), START).writes).toEqual(
    [],
  );
});
