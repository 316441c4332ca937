import { expect, test } from "@jest/globals";
import { SYNC_OPTIONS_ANNOTATION } from "@slipway/resources";
import { argoCdFindings } from "./argo-cd.ts";

const [RESPECT, SERVER_SIDE] = ["RespectIgnoreDifferences=true", "ServerSideApply=true"];
const hash = { kind: "Service", jsonPointers: ["/spec/selector/rollouts-pod-template-hash"] };
const weights = {
  group: "networking.istio.io",
  kind: "VirtualService",
  jqPathExpressions: [".spec.http[].route[].weight"],
};
const istio = { istio: { virtualService: { name: "web" } } };

function lint({ options = [], ignored = [], own = "", trafficRouting = {}, namespace = "shop" }) {
  const objects = {
    Application: {
      metadata: { name: "web" },
      spec: { destination: { namespace }, ignoreDifferences: ignored, syncPolicy: { syncOptions: options } },
    },
    Service: { metadata: { name: "stable", annotations: { [SYNC_OPTIONS_ANNOTATION]: own } } },
  };
  const rollout = {
    metadata: { namespace: "shop", name: "web" },
    spec: { strategy: { canary: { stableService: "stable", trafficRouting } } },
  };
  return argoCdFindings(rollout, { all: ({ kind }) => [objects[kind]] }).map(({ message }) => message);
}

test.each([
  ["a server-side apply", { options: [SERVER_SIDE] }, /jsonPointers.*, and RespectIgnoreDifferences=true/],
  ["one that the Service asks for", { own: `Prune=false, ${SERVER_SIDE}` }, /Service "stable"/],
  ["Replace", { options: ["Replace=true"] }, /Service "stable"/],
  ["a hash that only the diff ignores", { options: [SERVER_SIDE], ignored: [hash] }, /Service "stable"/],
  [
    "a rule for another Service",
    { options: [SERVER_SIDE, RESPECT], ignored: [{ ...hash, name: "db" }] },
    /"stable"/,
  ],
  [
    "a server-side apply with Istio",
    { options: [SERVER_SIDE], trafficRouting: istio },
    /ServerSideApply=false$/,
  ],
  [
    "respected weights",
    { options: [RESPECT], ignored: [weights], trafficRouting: istio },
    /never applies.*ApplyOutOfSyncOnly/,
  ],
])("%s is reported with its remedy", (_name, input, message) => {
  expect(lint(input)).toEqual([expect.stringMatching(message)]);
});

test("the remedy for respected weights comes with one for the Services that depend on the option", () => {
  expect(lint({ options: [SERVER_SIDE, RESPECT], ignored: [weights, hash], trafficRouting: istio })).toEqual([
    expect.stringMatching(/would, without.*ServerSideApply=false$/),
    expect.stringMatching(/ApplyOutOfSyncOnly/),
  ]);
});

test.each([
  ["a client-side apply", {}],
  ["an Application for another namespace", { options: [SERVER_SIDE], namespace: "other" }],
  ["a hash that is ignored and respected", { options: [SERVER_SIDE, RESPECT], ignored: [hash] }],
  ["a Service that opts out", { options: [SERVER_SIDE], ignored: [hash], own: "ServerSideApply=false" }],
  ["weights that only the diff ignores", { ignored: [weights], trafficRouting: istio }],
])("%s is not reported", (_name, input) => {
  expect(lint(input)).toEqual([]);
});
