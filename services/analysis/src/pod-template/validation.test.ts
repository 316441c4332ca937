import { expect, test } from "@jest/globals";
import type { PodTemplateSpec } from "@slipway/resources";
import fc from "fast-check";
import { equivalentTemplates, podTemplateHash, podTemplateError } from "./index.ts";
import { corruptionsOf } from "./testing/arbitraries.ts";
import { INVALID_TEMPLATES } from "./testing/invalid-templates.ts";
import { SAMPLES } from "./testing/samples.ts";
import { selector, template } from "./testing/templates.ts";

const errorOf = (given: unknown) => podTemplateError(given, selector, "template");

test.each(SAMPLES)("accepts %s", (_name, sample) => {
  expect(errorOf(sample)).toBeUndefined();
});

test.each(INVALID_TEMPLATES)("finds an error in %s", (field, invalid) => {
  expect(errorOf(invalid)?.field).toBe(`template.${field}`);
});

test("gives a value only for a field that has one", () => {
  const field = "template.spec.containers[0].image";
  expect(errorOf(template({ image: null }))).toStrictEqual({ field, detail: "must be set" });
  expect(errorOf(template({ image: 0 }))).toStrictEqual({ field, value: 0, detail: "must be a string" });
});

test.each([
  ["imagee", "image"],
  ["comand", "command"],
  ["resuorces", "resources"],
  ["volumeMount", "volumeMounts"],
  ["livelessProbe", "livenessProbe"],
  ["Env", "env"],
  ["image_pull_policy", "imagePullPolicy"],
])("takes %s for a misspelling of %s", (typed, meant) => {
  expect(errorOf(template({ [typed]: "x" }))).toEqual({
    field: `template.spec.containers[0].${typed}`,
    value: "x",
    detail: `unknown field; did you mean "${meant}"?`,
  });
});

test("leaves other unknown fields to the API server", () => {
  const newer = template(
    { checkpointPolicy: "Never" },
    { workloadRef: { name: "batch" }, volumes: [{ name: "a", efs: {} }] },
  );
  expect(errorOf(newer)).toBeUndefined();
});

test("never throws, and lets nothing through that cannot be hashed and compared", () => {
  const corruptions = fc.oneof(...SAMPLES.map(([, sample]) => corruptionsOf(sample)));
  const safe = fc.property(corruptions, (corrupted) => {
    if (errorOf(corrupted) !== undefined) return;
    const accepted = corrupted as PodTemplateSpec;
    expect(podTemplateHash(accepted)).toMatch(/^[4-9bcdf]+$/);
    expect(equivalentTemplates(accepted, structuredClone(accepted))).toBe(true);
  });
  fc.assert(safe, { seed: 1, numRuns: 2000 });
});
