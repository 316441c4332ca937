import { expect, test } from "@jest/globals";
import { planSmi } from "./smi.ts";

const owner = { name: "web", uid: "1", controller: true };
const split = {
  namespace: "shop",
  owner,
  routing: { smi: {} },
  stable: { serviceName: "stable", weight: 90 },
  canary: { serviceName: "canary", weight: 0 },
  additional: [{ serviceName: "trial", weight: 10 }],
};
const [canary, trial, stable] = [
  { service: "canary", weight: 0 },
  { service: "trial", weight: 10 },
  { service: "stable", weight: 90 },
];
const spec = { service: "stable", backends: [canary, trial, stable] };
const stored = (change, ownerReferences = [owner]) => ({
  metadata: { ownerReferences },
  spec: { ...spec, ...change },
});

test.each([
  [{}, "web", "stable"],
  [{ trafficSplitName: "split", rootService: "root" }, "split", "root"],
])("with %j creates an owned TrafficSplit", (smi, name, service) => {
  expect(planSmi({ ...split, routing: { smi } }, undefined).map(({ write }) => write.draft)).toEqual([
    { metadata: { namespace: "shop", name, ownerReferences: [owner] }, spec: { ...spec, service } },
  ]);
});

test.each([
  ["writes nothing when settled, whatever else is there", { matches: [{ name: "firefox" }] }, []],
  ["restores the root Service", { service: "other" }, [{ spec: { service: "stable" } }]],
  [
    "drops a finished experiment, and keeps unknown fields",
    {
      backends: [
        { ...stable, future: 1 },
        { service: "old", weight: 5 },
      ],
    },
    [{ spec: { backends: [canary, trial, { ...stable, future: 1 }] } }],
  ],
])("%s", (_name, change, patches) => {
  expect(planSmi(split, stored(change)).map(({ write }) => write.patch)).toEqual(patches);
});

test.each([[[]], [[{ ...owner, uid: "2" }]]])("rejects a TrafficSplit with the owners %j", (owners) => {
  expect(() => planSmi(split, stored({}, owners))).toThrow(
    '"web": this TrafficSplit is not owned by the Rollout',
  );
});
