import { expect, test } from "@jest/globals";
import { Service } from "./core.ts";
import { distinctName, type Kind, LAST_APPLIED, trimmed } from "./kind.ts";
import type { KubeObject } from "./object.ts";
import { Job, Pod } from "./workloads.ts";

const container = { name: "app", image: "app:1" };
const podSpec = { containers: [{ ...container, env: [{ name: "PASSWORD", value: "hunter2" }] }] };

test.each<[string, Kind, object, object]>([
  [
    "bookkeeping, but no unknown field",
    Service,
    { metadata: { managedFields: [], annotations: { [LAST_APPLIED]: "{}", team: "a" } }, novel: 1 },
    { metadata: { annotations: { team: "a" } }, novel: 1 },
  ],
  ["a Job's spec", Job, { metadata: {}, spec: { template: { spec: podSpec } } }, { metadata: {} }],
  [
    "a pod's environment",
    Pod,
    { metadata: {}, spec: podSpec },
    { metadata: {}, spec: { containers: [container] }, status: expect.anything() },
  ],
])("trimming drops %s, and leaves the original alone", (_name, kind, object, expected) => {
  const original = JSON.stringify(object);
  expect(trimmed(kind, object as KubeObject)).toEqual(expected);
  expect(JSON.stringify(object)).toBe(original);
});

test("two kinds of one name are told apart by the later one's group", () => {
  const kinds = [Service, Pod, { ...Service, group: "serving.knative.dev" }];
  expect(kinds.map((kind) => distinctName(kind, kinds))).toEqual([
    "Service",
    "Pod",
    "Service.serving.knative.dev",
  ]);
});
