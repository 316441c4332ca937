import { expect, test } from "@jest/globals";
import { notificationsBetween } from "./notifications.ts";

const promotion = (name, status, annotations = {}) => ({
  metadata: { name, annotations },
  spec: { freight: "abc" },
  status,
});
const promotions = [
  promotion("next", { phase: "Pending" }, { "kargo.akuity.io/create-actor": "controller" }),
  promotion("good", { phase: "Succeeded" }),
  promotion("bad", { phase: "Errored", message: "step 2: the push was refused" }),
  promotion("stopped", { phase: "Aborted" }),
];
const find = {
  promotion: (name) => promotions.find(({ metadata }) => metadata.name === name),
  freight: () => ({
    alias: "calm-otter",
    images: [{ repoURL: "shop", tag: "v2" }],
    commits: [{ id: "0123456789" }],
  }),
};

const promoting = (name) => ({ currentPromotion: { name } });
const verified = (id, phase, message?) => ({
  freightHistory: [
    { items: { "Warehouse/app": { name: "abc" } }, verificationHistory: [{ id, phase, message }] },
  ],
});
const sick = { health: { status: "Unhealthy", issues: ["Application argocd/shop is Degraded"] } };
const news = (before, status) =>
  notificationsBetween(before, { metadata: { namespace: "shop", name: "qa" }, status }, find);

test.each([
  ["a turn that begins", {}, promoting("next"), ["PromotionStarted"]],
  ["a turn that goes on", promoting("next"), promoting("next"), []],
  ["a success", promoting("good"), {}, ["PromotionSucceeded"]],
  ["an error", promoting("bad"), {}, ["PromotionFailed"]],
  ["an abort", promoting("stopped"), {}, ["PromotionFailed"]],
  ["a Promotion that was deleted", promoting("gone"), {}, []],
  [
    "one turn after another",
    promoting("good"),
    promoting("next"),
    ["PromotionSucceeded", "PromotionStarted"],
  ],
  ["a verification that begins", {}, verified("1", "Running"), []],
  ["one that passes", verified("1", "Running"), verified("1", "Successful"), ["VerificationPassed"]],
  ["one that fails at once", verified("1", "Failed"), verified("2", "Error"), ["VerificationFailed"]],
  ["one that had ended already", verified("1", "Failed"), verified("1", "Failed"), []],
  ["a Stage that turns unhealthy", { health: { status: "Healthy" } }, sick, ["StageUnhealthy"]],
  ["one that stays so", sick, sick, []],
])("%s", (_name, before, after, reasons) => {
  expect(news(before, after).map(({ reason }) => reason)).toEqual(reasons);
});

test.each([
  [{}, promoting("next"), "Normal", "Promotion next started, asked for by controller"],
  [promoting("bad"), {}, "Warning", "Promotion bad errored: step 2: the push was refused"],
  [{}, verified("1", "Failed", "too slow"), "Warning", "verification ended Failed: too slow"],
  [
    verified("1", "Failed"),
    { ...verified("1", "Failed"), ...sick },
    "Warning",
    "unhealthy: Application argocd/shop is Degraded",
  ],
])("a message gives the cause and the Freight (%#)", (before, after, type, summary) => {
  expect(news(before, after)).toMatchObject([
    { type, message: `Stage shop/qa: ${summary}\nFreight calm-otter: shop:v2, commit 0123456` },
  ]);
});
