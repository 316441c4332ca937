import { expect, test } from "@jest/globals";
import { Status } from "nice-grpc";
import { ruleFor } from "./rpc-rights.ts";

const GET_ROLLOUT = "/slipway.analysis.v1.RolloutService/GetRollout";
const STAGES = "/slipway.stages.v1.StageService";
const WHY = "/slipway.why.v1.WhyService/Why";

test.each([
  [GET_ROLLOUT, { namespace: "", name: "web" }, "namespace is required"],
  [GET_ROLLOUT, { namespace: "shop", name: "" }, "name is required"],
  [GET_ROLLOUT, { namespace: "shop", name: "x".repeat(2 ** 20) }, "name is longer than 253 characters"],
  [GET_ROLLOUT, { namespace: "a/b", name: "web" }, '"a/b" is not a valid namespace'],
  [`${STAGES}/Promote`, { project: "shop", stage: "" }, "stage is required"],
  [`${STAGES}/Refresh`, { project: "shop", kind: "Secret", name: "a" }, "kind must be Warehouse"],
  [WHY, {}, "the kind must be one of"],
  [WHY, { subject: { kind: "Stage", namespace: "", name: "a" } }, "namespace is required"],
])("%s refuses a request that does not say what the right is about (%#)", (path, request, message) => {
  expect(() => ruleFor(path)(request)).toThrow(
    expect.objectContaining({ code: Status.INVALID_ARGUMENT, details: expect.stringContaining(message) }),
  );
});

test.each([
  [WHY, { subject: { kind: "Route", namespace: "shop", name: "web" } }, "get rollouts shop/web"],
  [
    WHY,
    { subject: { kind: "ImageBasedUpgrade", namespace: "shop", name: "a" } },
    "get imagebasedupgrades /a",
  ],
  ["/slipway.ibu.v1.UpgradeService/Preflight", {}, "get imagebasedupgrades /upgrade"],
  ["/slipway.ibu.v1.UpgradeService/ReleaseKeptData", { name: "a" }, "patch imagebasedupgrades /upgrade"],
  [`${STAGES}/Refresh`, { project: "shop", kind: "warehouse", name: "a" }, "patch warehouses shop/a"],
  [
    "/slipway.gateway.v1.ResourceService/WatchResources",
    { group: "argoproj.io", kind: "ClusterAnalysisTemplate", namespace: "shop" },
    "watch clusteranalysistemplates /",
  ],
])("%s asks about the object that it will serve (%#)", (path, request, right) => {
  const asked = ruleFor(path)(request).allOf.map(
    ({ verb, kind, namespace, name = "" }) => `${verb} ${kind.plural} ${namespace ?? ""}/${name}`,
  );
  expect(asked).toEqual([right]);
});
