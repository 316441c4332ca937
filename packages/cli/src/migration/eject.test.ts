import { expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { abandonedBeside } from "./eject.ts";

const EVERYWHERE = { everywhere: "Deployment kargo/kargo-controller", namespaces: new Map() };
const only = (...names) => ({ namespaces: new Map(names.map((name) => [name, "Deployment"])) });
const object = (kind, spec = {}) => ({
  apiVersion: "kargo.akuity.io/v1alpha1",
  kind,
  metadata: { namespace: "shop" },
  spec,
});

test.each([
  ["Freight, beside Kargo", EVERYWHERE, object("Freight"), true],
  ["a Stage that is still Slipway's", EVERYWHERE, object("Stage", { shard: "slipway" }), true],
  ["a Stage of Kargo's", EVERYWHERE, object("Stage"), false],
  ["a Project, beside Kargo", EVERYWHERE, object("Project"), false],
  ["a Stage in the one namespace that has Kargo", only("shop"), object("Stage"), false],
  ["a Stage in another", only("bank"), object("Stage"), true],
])("Kargo's finalizer on %s", (_name, kargo, held, isRemoved) => {
  expect(abandonedBeside(kargo, "slipway")(KARGO.finalizer, held)).toBe(isRemoved);
});

test("of other finalizers, only Slipway's are removed", () => {
  const isAbandoned = (finalizer) => abandonedBeside(only(), "slipway")(finalizer, object("Freight"));
  expect(["slipway/undelivered-reports", "example.com/backup"].map(isAbandoned)).toEqual([true, false]);
});
