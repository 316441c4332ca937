import { expect, test } from "@jest/globals";
import { behaviourOf } from "./behaviour.ts";

test("reads every annotation", () => {
  expect(
    behaviourOf({
      "slipway/sim-ready": "false",
      "slipway/sim-ready-after": "1m30s",
      "slipway/sim-exit-code": "137",
      "slipway/sim-error-rate": "0.25",
      "slipway/sim-idle-millicores": "20",
      "slipway/sim-waiting-reason": "ImagePullBackOff",
    }),
  ).toEqual({
    ready: false,
    readyAfterMs: 90_000,
    exitCode: 137,
    errorRate: 0.25,
    idleMillicores: 20,
    waitingReason: "ImagePullBackOff",
    errors: [],
  });
});

test.each([
  ["ready", "no"],
  ["ready-after", "5"],
  ["ready-after", "-5s"],
  ["exit-code", "256"],
  ["exit-code", "1.5"],
  ["error-rate", "30%"],
  ["error-rate", "1.1"],
  ["error-rate", ""],
  ["waiting-reason", "no such image"],
])("reports and ignores sim-%s: %j", (name, value) => {
  const key = `slipway/sim-${name}`;
  expect(behaviourOf({ [key]: value })).toEqual({
    ...behaviourOf(),
    errors: [expect.stringContaining(key)],
  });
});
