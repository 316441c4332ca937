import { expect, test } from "@jest/globals";
import type { Application } from "@slipway/resources";
import { healthAfter } from "./health.ts";
import { ago, application, healthChecks } from "../../model/testing/builders.ts";

const after = (checks, applications: Application[] = [], phase = "Succeeded", health?) =>
  healthAfter(
    { lastPromotion: { name: "p", status: { phase, healthChecks: checks } }, health },
    applications,
  );
const withHealth = (status: string) => application({ health: { status } });
const twoSources = { spec: { sources: [{}, {}] } };

test.each<[string, Application | undefined, string[], string, ...string[]]>([
  ["at the desired revision", application(), ["abc"], "Healthy"],
  ["out of sync", application({ sync: { status: "OutOfSync", revision: "abc" } }), ["abc"], "Healthy"],
  ["missing", undefined, [], "Unknown", "does not exist"],
  [
    "last assessed before its sync",
    application({ reconciledAt: ago(12) }),
    [],
    "Unknown",
    "not been assessed",
  ],
  ["never assessed", application({ reconciledAt: undefined }), [], "Unknown", "not been assessed"],
  [
    "not comparable",
    application({ conditions: [{ type: "ComparisonError", message: "no repo" }] }),
    [],
    "Unhealthy",
    "no repo",
  ],
  ["with only a warning", application({ conditions: [{ type: "OrphanedResourceWarning" }] }), [], "Healthy"],
  ["about to sync", application({}, { operation: {} }), ["abc"], "Unknown", "not finished syncing"],
  ["never synced", application({ operationState: undefined }), ["abc"], "Unknown", "not finished syncing"],
  ["syncing, when any revision will do", application({}, { operation: {} }), [""], "Healthy"],
  [
    "with more sources than revisions",
    application({}, twoSources),
    ["abc", ""],
    "Unknown",
    "2 sources, 1 synced",
  ],
  ["at another revision", application(), ["def"], "Unhealthy", "is at revision abc, not def"],
  [
    "right in the source that matters",
    application({ sync: { revisions: ["x", "def"] } }, twoSources),
    ["", "def"],
    "Healthy",
  ],
  ["progressing", withHealth("Progressing"), [], "Progressing", "is Progressing"],
  ["suspended", withHealth("Suspended"), [], "Progressing", "is Suspended"],
  ["without health", withHealth(""), [], "Progressing", "is Progressing"],
  ["degraded", withHealth("Degraded"), [], "Unhealthy", "argocd/web is Degraded"],
])("an Application that is %s", (_name, app, desired, status, ...issues) => {
  const health = after(healthChecks(...desired), app ? [app] : []);
  expect(health?.status).toBe(status);
  expect(health?.issues ?? []).toEqual(issues.map((issue) => expect.stringContaining(issue)));
});

/** Last synced to one revision, and compared with another. */
const at = (synced: string, revision: string, status = "Synced", more = {}) =>
  application({
    operationState: { phase: "Succeeded", finishedAt: ago(11), syncResult: { revision: synced } },
    sync: { status, revision },
    ...more,
  });

test.each([
  ["a commit that changes none of its manifests", [at("a", "b")], "Healthy"],
  ["that, and then drift", [at("a", "b"), at("a", "b", "OutOfSync")], "Healthy"],
  [
    "that, a sync of it, and another",
    [at("a", "b"), { ...at("a", "b"), operation: {} }, at("b", "b"), at("b", "c")],
    "Healthy",
  ],
  ["a change that is not synced", [at("a", "b"), at("a", "c", "OutOfSync")], "Unhealthy"],
  ["a change that is synced", [at("a", "b"), at("c", "c")], "Unhealthy"],
  ["that, and a commit that changes nothing more", [at("c", "c"), at("c", "d")], "Unhealthy"],
  ["a change that is reverted before its sync", [at("a", "b", "OutOfSync"), at("a", "c")], "Healthy"],
  [
    "a synced change, and a dry run of the release",
    [at("a", "b", "Synced", { history: [{ revision: "b" }] })],
    "Unhealthy",
  ],
  [
    "a comparison from before the sync",
    [at("a", "b", "Synced", { reconciledAt: ago(12) }), at("a", "b", "OutOfSync")],
    "Unhealthy",
  ],
])("after %s", (_name, states, status) => {
  const health = states.reduce(
    (stored, app) => after(healthChecks("a"), [app], "Succeeded", stored),
    undefined,
  );
  expect(health.status).toBe(status);
});

test("a revision that matched one release does not match the next", () => {
  const stored = after(healthChecks("a"), [at("a", "b")]);
  expect(after(healthChecks("z"), [at("b", "b")], "Succeeded", stored)?.status).toBe("Unhealthy");
});

test("health is the worst of the checks, and one that cannot be made is named", () => {
  const checks = [{ uses: "flux" }, ...healthChecks()];
  expect(after(checks, [withHealth("Progressing")])).toMatchObject({
    status: "Unknown",
    issues: [expect.stringContaining('"flux"'), expect.anything()],
  });
  expect(after(checks, [withHealth("Missing")])?.status).toBe("Unhealthy");
});

test("health is unset before any Promotion, and unknown after one that failed", () => {
  expect(healthAfter({}, [])).toBeUndefined();
  expect(after([], [], "Failed")?.status).toBe("Unknown");
  expect(after([])).toEqual({ status: "Healthy" });
});
