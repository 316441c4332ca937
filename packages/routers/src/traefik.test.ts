import { expect, test } from "@jest/globals";
import { planTraefik } from "./traefik.ts";

const split = {
  namespace: "shop",
  routing: { traefik: { weightedTraefikServiceName: "web" } },
  stable: { serviceName: "stable", weight: 100 },
  canary: { serviceName: "canary", weight: 0 },
};
const weighted = (services) => ({ spec: { weighted: { services } } });
const settled = [
  { name: "stable", weight: 100 },
  { name: "canary", weight: 0 },
];
const namesake = { name: "canary", namespace: "other", weight: 3 };

test.each([
  ["writes nothing when settled", settled, []],
  ["writes a zero that was left out", [settled[0], { name: "canary" }], [weighted(settled)]],
  [
    "keeps other entries and fields",
    [namesake, { name: "stable", namespace: "shop", port: 80 }, settled[1]],
    [weighted([namesake, { name: "stable", namespace: "shop", port: 80, weight: 100 }, settled[1]])],
  ],
])("%s", (_name, services, patches) => {
  expect(planTraefik(split, weighted(services)).map(({ write }) => write.patch)).toEqual(patches);
});

test.each([
  [undefined, '"web": TraefikService not found'],
  [{ spec: { mirroring: {} } }, 'no entry for Service "stable"'],
  [weighted([settled[0], namesake]), 'no entry for Service "canary"'],
])("rejects %j", (found, message) => {
  expect(() => planTraefik(split, found)).toThrow(message);
});
