import { expect, jest, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { runStep } from "../testing/run-step.ts";
import { setFreightAlias } from "./set-freight-alias.ts";

/** A stand-in for the API server, with Freight by name and alias. */
function projectWith(aliases) {
  const stored = new Map(Object.entries(aliases));
  const freightOf = (name) => ({
    alias: stored.get(name),
    metadata: { name, labels: { [KARGO.alias]: stored.get(name) } },
  });
  const cluster = {
    live: { list: async () => [...stored.keys()].map(freightOf) },
    refresh: async (_kind, { name }) => freightOf(name),
    patch: jest.fn(async (_kind, { metadata }, { alias }) => stored.set(metadata.name, alias)),
  };
  return {
    set: (name, alias) => runStep(setFreightAlias, { name, alias }, { cluster }),
    aliases: () => Object.fromEntries(stored),
    patch: cluster.patch,
  };
}

test("sets the alias, and writes nothing when it is repeated", async () => {
  const { set, aliases, patch } = projectWith({ a: "old" });
  for (let times = 0; times < 2; times++) expect((await set("a", "v1.2")).status).toBe("Succeeded");
  expect(aliases()).toEqual({ a: "v1.2" });
  expect(patch).toHaveBeenCalledTimes(1);
});

test.each([
  ["gone", "new", "Freight gone does not exist"],
  ["a", "two", "is taken by Freight b"],
  ["a", "b", "is taken by Freight b"],
  ["a", "v1+build", "at most 63 letters"],
])("giving %s the alias %s fails", async (name, alias, why) => {
  const { set, patch } = projectWith({ a: "one", b: "two" });
  expect(await set(name, alias)).toEqual({ status: "Failed", message: expect.stringContaining(why) });
  expect(patch).not.toHaveBeenCalled();
});

test("of two Promotions that want one alias at once, one gets it", async () => {
  const { set, aliases } = projectWith({ a: "one", b: "two" });
  const [first, second] = await Promise.all([set("a", "new"), set("b", "new")]);
  expect([first.status, second.status].sort()).toEqual(["Failed", "Succeeded"]);
  expect(aliases()).toEqual(first.status === "Succeeded" ? { a: "new", b: "two" } : { a: "one", b: "new" });
});
