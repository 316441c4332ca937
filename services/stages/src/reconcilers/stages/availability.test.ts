import { expect, test } from "@jest/globals";
import type { Freight } from "@slipway/resources";
import { availableFrom, candidateFor } from "./availability.ts";
import { ago, freight, NOW, origin, stage } from "../../model/testing/builders.ts";

const oneOf = { stages: ["qa1", "qa2"] };
const all = { ...oneOf, availabilityStrategy: "All" };
const soak = { requiredSoakTime: "5s" };
const inBoth = {
  verifiedIn: { dev: { longestSoak: "1h" }, qa1: {}, qa2: {} },
  currentlyIn: { qa1: { since: ago(3) }, qa2: { since: ago(1) } },
};

test.each<[string, object, object, number]>([
  ["at once from a direct source", { direct: true }, {}, 0],
  ["never without a source", { availabilityStrategy: "All" }, {}, Infinity],
  ["never while unverified", oneOf, { currentlyIn: { qa1: { since: ago(99) } } }, Infinity],
  ["once verified in one", oneOf, { verifiedIn: { qa2: {} } }, 0],
  ["not on one of all", all, { verifiedIn: { qa2: {} } }, Infinity],
  ["when approved, without a soak", { ...all, ...soak }, { approvedFor: { prod: {} } }, 0],
  ["not when approved for another Stage", oneOf, { approvedFor: { qa1: {} } }, Infinity],
  ["when the first soak ends, whatever it did in other Stages", { ...oneOf, ...soak }, inBoth, 2000],
  ["when the last soak of all ends", { ...all, ...soak }, inBoth, 4000],
  [
    "after an earlier stay that was long enough",
    { ...oneOf, ...soak },
    { verifiedIn: { qa1: { longestSoak: "5s" } } },
    0,
  ],
  [
    "never after one that was too short",
    { ...oneOf, ...soak },
    { verifiedIn: { qa1: { longestSoak: "4s" } } },
    Infinity,
  ],
  [
    "without adding stays up",
    { ...oneOf, ...soak },
    { verifiedIn: { qa1: { longestSoak: "4s" } }, currentlyIn: { qa1: { since: ago(2) } } },
    3000,
  ],
  ["never if the soak time cannot be read", { ...oneOf, requiredSoakTime: "1d" }, inBoth, Infinity],
  ["not because a Stage is named like a method", { stages: ["constructor"] }, { verifiedIn: {} }, Infinity],
])("Freight is available %s", (_name, sources, status, inMs) => {
  expect(availableFrom(freight("f", status), stage({ sources }), NOW) - NOW).toBe(inMs);
});

test("not even approval makes Freight of another origin available", () => {
  const foreign = freight("f", { approvedFor: { prod: {} } }, { origin: origin("other") });
  expect(availableFrom(foreign, stage(), NOW)).toBe(Infinity);
});

const matching = { stages: ["qa"], autoPromotionOptions: { selectionPolicy: "MatchUpstream" } };
const passed = { verifiedIn: { qa: {} } };
const there = { ...passed, currentlyIn: { qa: {} } };
const newer = { discoveredAt: ago(1) };

test.each<[string, object, Freight[], string | undefined]>([
  ["the newest", { direct: true }, [freight("a", {}, newer), freight("b")], "a"],
  ["the last by name among equals", { direct: true }, [freight("a"), freight("c"), freight("b")], "c"],
  ["the newest that is available", { stages: ["qa"] }, [freight("a", {}, newer), freight("b", passed)], "b"],
  [
    "not one that is being deleted",
    { direct: true },
    [freight("a", {}, { metadata: { deletionTimestamp: ago(0) } })],
    undefined,
  ],
  [
    "what the upstream Stage holds, to match it",
    matching,
    [freight("a", passed, newer), freight("b", there)],
    "b",
  ],
  [
    "none while two claim the upstream Stage",
    matching,
    [freight("a", there), freight("b", there)],
    undefined,
  ],
  ["none until that has been verified", matching, [freight("a", { currentlyIn: { qa: {} } })], undefined],
])("the candidate is %s", (_name, sources, choices, expected) => {
  expect(candidateFor(stage({ sources }), origin(), choices, NOW)?.metadata.name).toBe(expected);
});
