import { expect, test } from "@jest/globals";
import { type Freight, KARGO, type Warehouse } from "@slipway/resources";
import { aliasOf, freeAlias } from "../../model/alias.ts";
import { contentWarnings } from "./contents.ts";
import { aliasWarnings, completion, plan } from "./plan.ts";

const CREATED = "2025-01-01T00:00:00Z";
const finalizers = [KARGO.finalizer];
const labelled = (alias: string | null) => ({ labels: { [KARGO.alias]: alias } });
const freight = (more = {}, metadata = {}) =>
  ({
    metadata: { name: "abc", uid: "1", creationTimestamp: CREATED, ...labelled("calm-otter"), ...metadata },
    origin: { kind: "Warehouse", name: "shop" },
    alias: "calm-otter",
    discoveredAt: CREATED,
    ...more,
  }) as unknown as Freight;

test("a taken alias is passed over, and aliases never run out", () => {
  const first = freeAlias(
    () => false,
    () => 0,
  );
  expect(first).toMatch(/^[a-z]+-[a-z]+$/);
  expect(
    freeAlias(
      (alias) => alias === first,
      () => 0,
    ),
  ).not.toBe(first);

  const all = new Set(
    Array.from({ length: 20_000 }, (_, n) =>
      freeAlias(
        () => false,
        () => n / 20_000,
      ),
    ),
  );
  expect(all.size).toBeGreaterThan(5000);
  expect(
    freeAlias(
      (alias) => all.has(alias),
      () => 0,
    ),
  ).toBe(`${first}-2`);
});

test.each<[string, Freight, boolean, object | undefined]>([
  ["leaves complete Freight alone", freight(), false, undefined],
  [
    "fills in all that is missing at once",
    freight({ alias: undefined, discoveredAt: undefined }, { labels: undefined }),
    false,
    { alias: "free-alias", discoveredAt: CREATED, metadata: labelled("free-alias") },
  ],
  ["takes the alias from the label", freight({ alias: "" }), false, { alias: "calm-otter" }],
  ["follows a new alias", freight({ alias: "v2" }), false, { metadata: labelled("v2") }],
  ["drops a label that cannot follow", freight({ alias: "a b" }), false, { metadata: labelled(null) }],
  ["settles with no label", freight({ alias: "a b" }, { labels: undefined }), false, undefined],
  ["holds Freight that is in a Stage", freight(), true, { metadata: { finalizers } }],
  [
    "is too late to hold Freight that is being deleted",
    freight({}, { deletionTimestamp: CREATED }),
    true,
    undefined,
  ],
  [
    "lets go, keeping others' finalizers",
    freight({}, { finalizers: [...finalizers, "other"] }),
    false,
    { metadata: { finalizers: ["other"] } },
  ],
])("%s", (_name, observed, isHeld, patch) => {
  expect(completion({ freight: observed, alias: aliasOf(observed) ?? "free-alias", isHeld })).toEqual(patch);
});

test("warns of an alias that other Freight has", () => {
  expect(aliasWarnings(freight(), "calm-otter", [freight()])).toEqual([]);
  expect(aliasWarnings(freight(), "calm-otter", [freight(), freight({}, { name: "def", uid: "2" })])).toEqual(
    [{ reason: "DuplicateAlias", message: expect.stringContaining("def") }],
  );
});

const image = { repoURL: "registry.example/shop" };
const chart = { repoURL: "https://charts.example", name: "shop" };
const warehouse = {
  spec: { subscriptions: [{ git: { repoURL: "https://git.example/shop.git" } }, { image }, { chart }] },
} as unknown as Warehouse;
const fitting = { commits: [{ repoURL: "https://git.example/Shop/" }], images: [image], charts: [chart] };

test.each<[string, object, string[]]>([
  ["one artifact for each subscription", {}, []],
  ["one missing", { commits: [] }, ["holds 0"]],
  ["one twice", { images: [image, image] }, ["holds 2"]],
  ["another chart", { charts: [chart, { ...chart, name: "db" }] }, ["does not subscribe to the chart"]],
])("Freight with %s", (_name, contents, messages) => {
  expect(
    contentWarnings(freight({ ...fitting, ...contents }), warehouse).map(({ message }) => message),
  ).toEqual(messages.map((text) => expect.stringContaining(text)));
});

const planned = (more) =>
  plan(
    { freight: freight(), alias: "calm-otter", isHeld: false, withSameAlias: [], reported: [], ...more },
    Date.parse(CREATED),
  );

test("a finalizer is removed only once the Stages are confirmed to be gone", () => {
  expect(planned({ freight: freight({}, { finalizers }) }).irreversible).toBe(true);
});

test("a warning is confirmed live, and recorded once", () => {
  const { effects, irreversible } = planned({});
  expect([irreversible, effects]).toMatchObject([true, [{ events: [{ reason: "WarehouseNotFound" }] }]]);
  expect(planned({ reported: effects[0].messages })).toEqual({ effects: [] });
});
