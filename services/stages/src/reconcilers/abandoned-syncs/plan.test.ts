import { expect, test } from "@jest/globals";
import { Application, KARGO, trimmed } from "@slipway/resources";
import { ago, application, object } from "../../model/testing/builders.ts";
import { openRequestOf } from "./observe.ts";
import { endingPatch, isAbandoned } from "./plan.ts";
import { infoFor, requesterFor } from "../../steps/argocd/requester.ts";

const steps = ["first", "second"].map((as) => ({ uses: "argocd-update", as }));
const promotion = (phase: string, metadata = {}, ...finished: string[]) =>
  object("Promotion", "p", {
    metadata,
    spec: { steps },
    status: {
      phase,
      stepExecutionMetadata: finished.map((alias) => ({ alias, status: "Errored", finishedAt: ago(0) })),
    },
  });
const requester = requesterFor(promotion("Running"), "second", "here");
const ours = { info: infoFor(requester), sync: {} };
const unidentified = { info: infoFor({ ...requester, identity: undefined }) };
const kargos = { info: [{ name: KARGO.promotion, value: "p" }] };

const app = (operation?: object, phase?: string, picked = operation) =>
  trimmed(Application, application({ operationState: phase && { phase, operation: picked } }, { operation }));

function patchFor(subject, duplicates, cluster = "here") {
  const request = openRequestOf(subject);
  return request && isAbandoned(request, duplicates, cluster) ? endingPatch(subject) : undefined;
}

const TERMINATED = { status: { operationState: { phase: "Terminating" } } };

test.each([
  ["is running", [promotion("Running")], undefined],
  ["has finished an earlier step", [promotion("Running", {}, "first")], undefined],
  ["has gone on without the step", [promotion("Running", {}, "first", "second")], TERMINATED],
  ["is asked to abort", [promotion("Running", { annotations: { [KARGO.abort]: "terminate" } })], TERMINATED],
  ["was aborted", [promotion("Aborted")], TERMINATED],
  ["timed out", [promotion("Errored")], TERMINATED],
  ["is being deleted", [promotion("Running", { deletionTimestamp: ago(0) })], TERMINATED],
  ["is gone", [], TERMINATED],
  ["has been replaced by a namesake", [promotion("Running", { uid: "another" })], TERMINATED],
])("the sync of a Promotion that %s", (_name, duplicates, patch) => {
  expect(patchFor(app(ours, "Running"), duplicates)).toEqual(patch);
});

test.each([
  ["has not been picked up", app(ours), { operation: null }],
  ["was picked up as it was withdrawn", app(undefined, "Running", ours), { operation: ours, ...TERMINATED }],
  ["is ending already", app(ours, "Terminating"), undefined],
  ["has ended", app(undefined, "Failed", ours), undefined],
  ["a person asked for", app({ sync: {} }, "Running"), undefined],
  ["a person asked for after ours", app({ sync: {} }, "Succeeded", ours), undefined],
  ["Kargo asked for", app(kargos, "Running"), undefined],
  ["names its Promotion by name alone", app(unidentified, "Running"), TERMINATED],
])("after an abort, an operation that %s", (_name, subject, patch) => {
  expect(patchFor(subject, [promotion("Aborted")])).toEqual(patch);
});

test("an operation that may be another cluster's is left alone", () => {
  expect(patchFor(app(ours, "Running"), [], "elsewhere")).toBeUndefined();
  expect(patchFor(app(unidentified, "Running"), [])).toBeUndefined();
});
