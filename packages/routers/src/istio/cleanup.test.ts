import { expect, test } from "@jest/globals";
import { settle, splitAt, stored, written } from "../testing/stored.ts";
import { weightCleanup } from "./cleanup.ts";
import { istio } from "./index.ts";

const pair = (weight) => [
  { destination: { host: "stable.shop" }, weight: 100 - weight },
  { destination: { host: "canary.shop" }, weight },
];
const specAt = (a, b, tcp = 0) => ({
  http: [
    { name: "a", route: pair(a) },
    { name: "b", route: pair(b) },
    { name: "by-hand", route: pair(5) },
  ],
  tcp: [{ match: [{ port: 81 }], route: pair(tcp) }],
});
const using = (...routes) => ({ istio: { virtualService: { name: "web.mesh", routes } } });
const inGit = stored("VirtualService", "web", specAt(0, 0), { namespace: "mesh" });
const manager = { namespace: "shop", name: "web" };
const at30 = async (object, ...routes) =>
  (await settle(istio, splitAt(30, using(...routes)), [object])).at(-1);

test("a route that the Rollout stops naming goes back to stable", async () => {
  expect((await at30(await at30(inGit, "a"), "b")).spec).toEqual(specAt(0, 30, 30));
});

test("a VirtualService of another namespace gets back only the weights that the Rollout set", async () => {
  const during = await at30(inGit, "a", "b");
  expect(weightCleanup.managersOf(during)).toEqual(["shop/web"]);
  const released = written(weightCleanup.release(during, manager));
  expect([released.spec, weightCleanup.managersOf(released)]).toEqual([inGit.spec, []]);
});

test.each([
  ["has no canary", [pair(30)[0]]],
  ["has two", [...pair(30), pair(30)[1]]],
])("a route that now %s is left as its owner wrote it", async (_name, route) => {
  const spec = { http: [{ name: "a", route }] };
  const released = written(weightCleanup.release({ ...(await at30(inGit, "a")), spec }, manager));
  expect([released.spec, weightCleanup.managersOf(released)]).toEqual([spec, []]);
});
