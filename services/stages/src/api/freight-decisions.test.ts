import { describe, expect, test } from "@jest/globals";
import { collection, freight, object, origin, promotion, stage } from "../model/testing/builders.ts";
import { deliveriesFrom } from "./downstream.ts";
import { chosenContents, requireUnused } from "./freight-decisions.ts";

describe("Freight that is made by hand", () => {
  const tags = (...all) => all.map((tag) => ({ tag, digest: `sha256:${tag}` }));
  const discoveredArtifacts = {
    images: [
      { repoURL: "registry.test/web", references: tags("3", "2", "1") },
      { repoURL: "registry.test/api", references: tags("9", "1") },
    ],
    git: [{ repoURL: "https://git.test/config.git", commits: [{ id: "c0ffee11" }, { id: "decaf222" }] }],
  };
  function versionsFor(choices, reason = "ArtifactsDiscovered") {
    const status = { discoveredArtifacts, observedGeneration: 1, conditions: [{ type: "Ready", reason }] };
    const { images, commits } = chosenContents(
      object("Warehouse", "app", { metadata: { generation: 1 }, status }),
      choices.map(([version, subscription = ""]) => ({ version, subscription })),
    );
    return [...images.map(({ tag }) => tag), commits[0].id];
  }

  test.each([
    [[], ["3", "9", "c0ffee11"]],
    [
      [["2"], ["decaf22"]],
      ["2", "9", "decaf222"],
    ],
    [
      [
        ["1", "api"],
        ["sha256:2", "registry.test/web"],
      ],
      ["2", "1", "c0ffee11"],
    ],
  ])("of %j holds %j", (choices, versions) => {
    expect(versionsFor(choices)).toEqual(versions);
  });

  test.each([
    [[["1"]], 'registry.test/web and registry.test/api both have "1"'],
    [[["2"], ["3"]], "two versions are given for registry.test/web"],
    [[["9", "web"]], 'has not discovered "9" in "web"'],
    [[[""]], 'has not discovered ""'],
  ])("of %j is refused", (choices, why) => {
    expect(() => versionsFor(choices)).toThrow(why);
  });

  test("needs a discovery that did not fail", () => {
    expect(() => versionsFor([], "DiscoveryFailure")).toThrow("has not discovered its artifacts");
  });
});

describe("deleting Freight", () => {
  const [passed, failed] = [{ phase: "Successful" }, { phase: "Failed" }];
  const freightHistory = [
    collection("now", passed),
    collection("bad", failed),
    collection("good", passed),
    collection("old", passed),
  ];
  const prod = stage({ status: { freightHistory, currentPromotion: { name: "arriving" } } });
  const promotions = [
    promotion("queued", "next", "Pending"),
    promotion("arriving", "new", "Succeeded"),
    promotion("done", "old", "Succeeded"),
  ];
  const remove = (name) => () => requireUnused(freight(name), [prod], promotions);

  test.each([
    ["now", 'is in Stage "prod"'],
    ["next", "is being promoted"],
    ["new", "is being promoted"],
    ["good", 'is what Stage "prod" would go back to'],
  ])("is refused for %s", (name, why) => {
    expect(remove(name)).toThrow(why);
  });

  test.each(["bad", "old", "never used"])("is allowed for %s", (name) => {
    expect(remove(name)).not.toThrow();
  });
});

describe("promoting downstream", () => {
  const named = (name, fields) => stage({ ...fields, metadata: { name } });
  const below = { sources: { stages: ["test"] } };
  const idle = { spec: { promotionTemplate: undefined } };
  const stages = [
    named("us", below),
    named("eu", below),
    named("gate", { ...below, ...idle }),
    named("dev", {}),
  ];
  const all = [
    freight("a", { verifiedIn: { test: {} } }),
    freight("b"),
    freight("x", {}, { origin: origin("other") }),
  ];
  const deliveries = (fields, asked = "", to = stages) =>
    deliveriesFrom(named("test", fields), { freight: asked, warehouse: "" }, to, all).map(
      (each) => `${each.freight.metadata.name} to ${each.stage.metadata.name}`,
    );

  test("takes what is named, what the Stage has, or what it has passed on", () => {
    expect(deliveries({}, "a")).toEqual(["a to eu", "a to us"]);
    expect(deliveries({ status: { freightHistory: [collection("b")] } })).toEqual(["b to eu", "b to us"]);
    expect(deliveries(idle)).toEqual(["a to eu", "a to us"]);
  });

  test("is refused with nothing to promote, or nowhere to promote it to", () => {
    expect(() => deliveries({})).toThrow("no such Freight");
    expect(() => deliveries({}, "x")).toThrow("no such Freight");
    expect(() => deliveries({}, "a", [])).toThrow("no Stage with steps takes a");
  });
});
