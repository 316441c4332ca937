import { expect, test } from "@jest/globals";
import { overwriterOf } from "./overwrites.ts";

const selector = { "f:spec": { "f:selector": {} } };
const labels = { "f:metadata": { "f:labels": { "f:team": {} } } };
const by = (manager: string, second: number, fieldsV1: object, subresource?: string) => ({
  manager,
  time: `2030-01-01T00:00:0${second}Z`,
  fieldsV1,
  subresource,
});

test.each([
  ["whoever has the field", [by("rival", 1, selector), by("kubectl", 2, labels)], "rival"],
  [
    "nobody, if the field is still ours",
    [by("slipway-traffic", 1, selector), by("kubectl", 2, labels)],
    undefined,
  ],
  ["the latest writer, if the field is gone", [by("helm", 1, labels), by("rival", 2, labels)], "rival"],
  ["not one that wrote before we did", [by("helm", 1, labels), by("slipway-traffic", 2, labels)], ""],
  ["not one that wrote the status", [by("balancer", 1, { "f:status": {} }, "status")], ""],
])("an overwrite is put down to %s", (_name, managedFields, manager) => {
  expect(overwriterOf({ metadata: { managedFields } }, { spec: { selector: { hash: "v1" } } })).toBe(manager);
});
