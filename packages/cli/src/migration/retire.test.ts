import { expect, test } from "@jest/globals";
import { KARGO_CONTROLLER } from "@slipway/resources";
import { parse } from "yaml";
import { markKept } from "./helm-release.ts";
import { nextStep } from "./retire.ts";

/** Helm reads YAML 1.1. */
const asHelmReads = (text) => parse(text, { version: "1.1" });

test.each([
  ["numbers", "metadata: {name: a}\nspec: {mode: 0755, id: 12345678901234567890, on: yes, tag: '1.10'}\n"],
  ["nulls", "metadata:\n  name: a\n  annotations: null\nspec:\n  a:\n  b: ~\n  c: ''\n"],
  ["empty annotations", "metadata:\n  name: a\n  annotations:\n"],
  ["an alias", "metadata:\n  name: a\n  labels: &both {team: '1'}\n  annotations: *both\n"],
  ["block text", "metadata:\n  name: a\ndata:\n  key: |\n    -----BEGIN\n     x\n"],
  ["JSON", '{"metadata": {"name": "a", "annotations": {"a": "true"}}, "spec": {"n": 1}}\n'],
])("marking an object in a Helm release changes nothing else: %s", (_name, body) => {
  const text = `---\n# Source: tool/templates/a.yaml\n${body}`;
  const expected = asHelmReads(text);
  expected.metadata.annotations = { ...expected.metadata.annotations, "helm.sh/resource-policy": "keep" };
  const { manifest } = markKept(text, () => true);
  expect(asHelmReads(manifest)).toEqual(expected);
  expect(markKept(manifest, () => true).marked).toEqual([]);
});

test("a dry run, which marks nothing, does not say to uninstall now", () => {
  const said = (dryRun) => nextStep(KARGO_CONTROLLER, "Deployment kargo/kargo-controller", { dryRun });
  expect([false, true].map((dryRun) => said(dryRun).includes("Uninstall it now"))).toEqual([true, false]);
});
