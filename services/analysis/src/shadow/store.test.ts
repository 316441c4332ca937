import { expect, test } from "@jest/globals";
import { DifferenceStore } from "./store.ts";

const difference = { message: "Slipway would pause" };

test.each([
  ["drops a difference that had not lasted for the grace period", 29, []],
  ["ends an older difference when it was last seen", 31, [{ began: new Date(0), ended: new Date(31) }]],
])("an outage of the bus %s", (_name, lastSeenAt, differences) => {
  const store = new DifferenceStore(30);
  store.setOpen("shop/web", [difference], 0);
  store.setOpen("shop/web", [difference], lastSeenAt);
  store.endAll();
  expect(store.read("", 1000)).toMatchObject({ differences, undecided: 0 });
});
