import { expect, test } from "@jest/globals";
import { alb } from "./alb/index.ts";
import { istio } from "./istio/index.ts";
import { hasBothPairs, splitFor } from "./ping-pong.ts";
import { splitAt } from "./testing/stored.ts";

const pingPong = { pingService: "ping", pongService: "pong" };

test.each([
  [{ pingPong, stableService: "stable", canaryService: "canary" }, true],
  [{ pingPong, stableService: "ping", canaryService: "pong" }, false],
  [{ pingPong, stableService: "stable" }, false],
  [{ stableService: "stable", canaryService: "canary" }, false],
])("%j has both pairs: %s", (canary, expected) => {
  expect(hasBothPairs(canary)).toBe(expected);
});

const during = splitAt(30, {}, { pingPong: { stable: "ping", canary: "pong" } });
const promoted = {
  ...during,
  stable: { ...during.stable, podTemplateHash: "v2" },
  pingPong: { stable: "pong", canary: "ping" },
};

test.each([
  ["a mesh in an update", istio, during, { stable: 70, canary: 30 }],
  ["a load balancer in an update", alb, during, { ping: 70, pong: 30 }],
  ["a mesh just after the promotion", istio, promoted, { stable: 70, canary: 30 }],
  ["a load balancer just after the promotion", alb, promoted, { pong: 100, ping: 0 }],
])("%s", (_name, router, split, weights) => {
  const { stable, canary } = splitFor(router, split);
  expect({ [stable.serviceName]: stable.weight, [canary.serviceName]: canary.weight }).toEqual(weights);
});
