import { expect, test } from "@jest/globals";
import { KARGO } from "@slipway/resources";
import { ago, collection, freight, NOW, origin, promotion, stage } from "../model/testing/builders.ts";
import { abortPromotion, abortVerification, approve, freightToPromote, reverify } from "./decisions.ts";
import { pipelineView } from "./views.ts";

const soaking = { verifiedIn: { qa: {} }, currentlyIn: { qa: { since: ago(0) } } };
const all = [
  freight("abc1", soaking, { alias: "calm-otter", images: [{ tag: "1.0" }], commits: [{ id: "c0ffee11" }] }),
  freight(
    "abd2f00d1",
    {},
    {
      images: [{ tag: "1.0" }, { tag: "abc" }],
      charts: [{ version: "2.0.0" }],
      commits: [{ id: "decaf222" }],
    },
  ),
  freight(
    "x",
    {},
    {
      origin: origin("other"),
      images: [{ tag: "2.0.0", annotations: { "org.opencontainers.image.revision": "facade33" } }],
    },
  ),
];
const choose = (asked: object, fields = {}) =>
  freightToPromote(stage(fields), { freight: "", warehouse: "", ...asked }, all, NOW).metadata.name;
const twoOrigins = {
  spec: {
    requestedFreight: ["app", "other"].map((name) => ({ origin: origin(name), sources: { direct: true } })),
  },
};

test.each([
  [{ freight: "abc1" }, {}, "abc1"],
  [{ freight: "calm-otter" }, {}, "abc1"],
  [{ freight: "abd2f00" }, {}, "abd2f00d1"],
  [{ freight: "2.0.0" }, {}, "abd2f00d1"],
  [{ freight: "tag=abc" }, {}, "abd2f00d1"],
  [{ freight: "c0ffee1" }, {}, "abc1"],
  [{ freight: "tag=1.0,commit=DECAF22" }, {}, "abd2f00d1"],
  [{ freight: "commit=facade3" }, twoOrigins, "x"],
  [{ freight: "tag=2.0.0", warehouse: "other" }, twoOrigins, "x"],
  [{}, {}, "abd2f00d1"],
  [{ warehouse: "other" }, twoOrigins, "x"],
])("promoting %j", (asked, fields, chosen) => {
  expect(choose(asked, fields)).toBe(chosen);
});

test.each([
  // A tag that is not discovered yet must not be taken for the start of a name.
  [{ freight: "abd2f0" }, {}, 'no Freight "abd2f0"'],
  [{ freight: "1.0" }, {}, "could be the Freight abd2f00d1 or calm-otter"],
  [{ freight: "tag=1.0" }, {}, "could be the Freight abd2f00d1 or calm-otter"],
  [{ freight: "tag=2.0.0" }, twoOrigins, "could be the Freight x or abd2f00d1"],
  [{ freight: "tag=1" }, {}, 'no Freight "tag=1"'],
  [{ freight: "commit=c0f" }, {}, "at least 7 characters"],
  [{ freight: "nope" }, {}, 'no Freight "nope"'],
  [{ freight: "x" }, {}, 'requests no Freight from Warehouse "other"'],
  [{}, twoOrigins, "several Warehouses"],
  [{}, { sources: { stages: ["uat"] } }, 'no Freight from Warehouse "app" is available'],
  [{ freight: "abc1" }, { spec: { promotionTemplate: undefined } }, "has no steps"],
  [
    { freight: "abc1" },
    { sources: { stages: ["qa", "uat"], availabilityStrategy: "All" } },
    "must be verified in qa and uat, or approved",
  ],
  [
    { freight: "abc1" },
    { sources: { stages: ["qa"], requiredSoakTime: "1h" } },
    "soaks until 2026-01-01T13:00:00Z",
  ],
])("promoting %j to %j is refused", (asked, fields, why) => {
  expect(() => choose(asked, fields)).toThrow(why);
});

test("a verb is refused when it can have no effect, and asking twice changes nothing", () => {
  const verifying = (phase: string, annotations = {}) =>
    stage({ status: { freightHistory: [collection("a", { id: "v", phase })] }, metadata: { annotations } });
  expect(() => reverify(verifying("Running"), "me")).toThrow("is being verified now");
  expect(() => reverify(stage(), "me")).toThrow("no verification to repeat");
  expect(() => abortVerification(verifying("Failed"), "me")).toThrow("no verification under way");
  expect(() => abortPromotion(promotion("p", "a", "Succeeded"), "me")).toThrow("already ended Succeeded");
  expect(reverify(verifying("Failed", { [KARGO.reverify]: "v" }), "me").patch).toBeUndefined();
  expect(approve(freight("a", { approvedFor: { prod: {} } }), stage(), NOW).patch).toBeUndefined();
});

test("a pipeline lists upstream Stages first, even with a ring, and keeps old Freight that is in use", () => {
  const fed = (name: string, ...stages: string[]) => stage({ name, sources: { stages } });
  const stages = [
    fed("a", "m"),
    fed("r1", "r2"),
    fed("r2", "r1"),
    fed("m", "z"),
    stage({ name: "z", status: { freightHistory: [collection("1000")] } }),
  ];
  const many = Array.from({ length: 150 }, (_, index) => freight(String(1000 + index)));
  const view = pipelineView(
    {
      project: "shop",
      warehouses: [],
      stages,
      freight: many,
      promotions: [],
      isHandled: () => true,
      stale: false,
    },
    NOW,
  );
  expect(view.stages.map(({ name }) => name)).toEqual(["z", "m", "a", "r1", "r2"]);
  expect(view.freight).toHaveLength(101);
  expect(view.freight.at(-1)).toMatchObject({ name: "1000", availableTo: ["z"] });
});
