import { expect, test } from "@jest/globals";
import { LastRoutes } from "./last-routes.ts";

const KEY = "shop/web";
const [half, none] = [{ weight: 50 }, { weight: 0 }];
const at = (resourceVersion) => ({
  metadata: { resourceVersion },
  status: { stableRS: "old", currentPodHash: "new" },
});

function routedAtHalf() {
  const routes = new LastRoutes();
  routes.afterCall(KEY, half, at("1"), ["ingress/5"]);
  return routes;
}

test("only a route that differs from the last is checked live", () => {
  expect(routedAtHalf().beforeCall(KEY, half, at("1")).checkLive).toBe(false);
  expect(routedAtHalf().beforeCall(KEY, none, at("1")).checkLive).toBe(true);
});

test.each([
  [
    "the version that it wrote after their report",
    (routes) => routes.afterWrite(KEY, at("2")),
    ["ingress/5"],
  ],
  ["a version that it only read", () => {}, []],
  ["another version than it wrote", (routes) => routes.afterWrite(KEY, at("3")), []],
  [
    "a version that it wrote before their report",
    (routes) => {
      routes.afterWrite(KEY, at("2"));
      routes.afterCall(KEY, half, at("2"), ["ingress/6"]);
    },
    [],
  ],
])("the objects' versions that a replica vouches for, with %s", (_name, act, expected) => {
  const routes = routedAtHalf();
  act(routes);
  expect(routes.beforeCall(KEY, none, at("2")).earlierVersions).toEqual(expected);
});
