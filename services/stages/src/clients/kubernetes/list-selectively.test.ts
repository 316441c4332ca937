import { expect, test } from "@jest/globals";
import { Promotion } from "@slipway/resources";
import { promotion } from "../../model/testing/builders.ts";
import { isFinished } from "../../reconcilers/promotions/phase.ts";
import { listSelectively } from "./list-selectively.ts";

const [old, running, ended] = [
  promotion("old", "a", "Failed"),
  promotion("p", "b", "Running"),
  promotion("p", "b", "Succeeded"),
];
const queue = Array.from({ length: 11 }, (_, index) => promotion(`p${index}`, "a", "Pending"));

test.each([
  ["only what can change is read, if the cache has every object", [old, running], [old, ended], ["get p"]],
  ["an object that the cache lacks causes a list", [old], [old, running], ["list"]],
  ["so does one that is gone", [old, running], [running], ["list"]],
  ["and a long queue", queue, queue, ["list"]],
])("%s", async (_name, cached, live, expected) => {
  const reads = [];
  const reader = {
    list: async () => reads.push("list") && live,
    get: async (_kind, { name }) =>
      reads.push(`get ${name}`) && live.find(({ metadata }) => metadata.name === name),
  };
  const query = { namespace: "shop", isDeciding: (each) => !isFinished(each) };
  const context = { cluster: { peek: () => cached }, client: { count: async () => live.length } };
  expect([await listSelectively(Promotion, query, reader, context), reads]).toEqual([live, expected]);
});

test("a viewer asks nothing of the API server", async () => {
  const viewer = { list: async () => [running] };
  const context = { cluster: { viewer, peek: () => [] }, client: { count: () => Promise.reject() } };
  expect(await listSelectively(Promotion, { namespace: "shop" }, viewer, context)).toEqual([running]);
});
