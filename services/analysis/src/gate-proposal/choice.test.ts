import { expect, test } from "@jest/globals";
import { choose } from "./choice.ts";

const found = (requests: string, perSecond: number, metrics = {}) => ({
  metrics: { requests, errors: {}, protocol: "HTTP", isGuess: false, ...metrics },
  traffic: { perSecond },
});
const GRPC = { protocol: "gRPC" };

test.each(
  [
    ["the mesh, which sees about as much as the application", [found("mesh", 90), found("app", 100)], "mesh"],
    ["the application, if the mesh sees little", [found("mesh", 10), found("app", 100)], "app"],
    ["errors before latency alone", [found("slow", 100, { errors: undefined }), found("app", 100)], "app"],
    [
      "latency of most requests before errors of a few",
      [found("few", 1), found("slow", 100, { errors: undefined })],
      "slow",
    ],
    [
      "a known name before a busier one with a prefix",
      [found("github", 900, { isGuess: true }), found("app", 5)],
      "app",
    ],
    [
      "a prefix, if the known name is idle",
      [found("idle", 0), found("flask", 5, { isGuess: true })],
      "flask",
    ],
    ["the first, if all are idle", [found("mesh", 0), found("app", 0)], "mesh"],
    [
      "the busier protocol, and names the other",
      [found("http", 20), found("grpc", 100, GRPC)],
      "grpc",
      "http",
    ],
    [
      "a source that covers both protocols",
      [found("both", 120, { protocol: undefined }), found("grpc", 100, GRPC)],
      "both",
    ],
  ].map(([name, all, chosen, unjudged]) => ({ name, all, expected: [chosen, unjudged] })),
)("chooses $name", ({ all, expected }) => {
  const { chosen, unjudged } = choose(all);
  expect([chosen.metrics.requests, unjudged?.metrics.requests]).toEqual(expected);
});
