import { expect, test } from "@jest/globals";
import { Pipeline, Promotion } from "@slipway/api/stages";
import { coloursFor } from "../terminal/text.ts";
import { renderPipeline } from "./pipeline.ts";
import { progressBetween, renderPromotion } from "./promotion.ts";

const context = { colours: coloursFor({}, {}), now: 600_000 };
const size = { columns: Infinity, rows: Infinity };
const words = (lines) => lines.map((line) => line.trim().replace(/ {2,}/g, " | "));

const freight = {
  name: "0123456789abcdef",
  alias: "calm-otter",
  discoveredAt: new Date(0),
  artifacts: [
    { repository: "registry.test/shop/web", version: "1.4.0" },
    { repository: "https://git.test/shop/config.git", version: "3f2a91c".padEnd(40, "0") },
  ],
};

test("a pipeline shows what is where, and what is in the way", () => {
  const value = Pipeline.fromPartial({
    warehouses: [{ name: "web", readiness: { message: "401 \x1b[2J" } }],
    freight: [{ ...freight, currentlyIn: ["test"], availableTo: ["test", "qa"] }],
    stages: [
      {
        name: "test",
        handled: true,
        autoPromotion: true,
        requests: [{ warehouse: "web", direct: true }],
        freight: [freight],
        health: "Healthy",
        verification: { phase: "Failed", message: "too many errors" },
        lastPromotion: { phase: "Succeeded" },
      },
      {
        name: "prod",
        requests: [{ upstreamStages: ["test", "qa"], needsAll: true, requiredSoakTime: "1h" }],
      },
    ],
  });
  expect(words(renderPipeline({ value, lost: false }, size, context))).toEqual([
    "STAGE | FROM | FREIGHT | HEALTH | VERIFICATION | PROMOTION",
    "test | warehouse/web (auto) | calm-otter | ✓ Healthy | ✗ Failed | ✓ Succeeded",
    "prod | test and qa after 1h | - | - | - | -",
    "",
    "warehouse/web: 401 \ufffd[2J",
    "stage/test: verification: too many errors",
    "stage/prod: left to another controller",
    "",
    "FREIGHT | CONTENTS | AGE | IN | VERIFIED IN | AVAILABLE TO",
    "calm-otter | web:1.4.0 config@3f2a91c | 10m | test | - | qa",
  ]);
});

const promotion = (...statuses) =>
  Promotion.fromPartial({
    stage: "test",
    freight,
    phase: "Running",
    steps: ["git-clone", "git-push", "argocd-update"].map((uses, index) => ({
      uses,
      alias: `step-${index + 1}`,
      status: statuses[index],
    })),
  });

test("a Promotion shows every step, reached or not", () => {
  expect(
    words(renderPromotion({ value: promotion("Succeeded", "Running"), lost: false }, size, context)),
  ).toEqual([
    "● Running | calm-otter to test",
    "✓ git-clone | step-1 | Succeeded",
    "● git-push | step-2 | Running",
    "○ argocd-update | step-3",
  ]);
});

test("progress names only the steps that have changed", () => {
  const lines = progressBetween(promotion("Succeeded", "Running"), promotion("Succeeded", "Failed"), context);
  expect(words(lines)).toEqual(["✗ git-push | step-2 | Failed"]);
});
