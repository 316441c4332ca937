import { describe, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  type ExperimentSpec,
  type Phase,
  ReplicaSet,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  timestamp,
} from "@slipway/resources";
import type { Observed } from "./model.ts";
import { after, experiment, observed, run, service, set, START, template } from "./testing/builders.ts";
import { afterPass, outcome } from "./testing/outcome.ts";

const check = { name: "check", templateName: "errors" };
const timed = { duration: "1m", analyses: [check] };
const gated = { duration: "1m", analyses: [{ ...check, requiredForCompletion: true }] };
const served = { templates: [template("canary", { service: {} })] };
const doomedAt = (seconds: number) =>
  set({ annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: timestamp(after(seconds)) } });

/** Available since START, with its run, if any, measuring. Then `changes` happen. */
function running(
  spec: Partial<ExperimentSpec>,
  changes: Partial<Observed> & { terminate?: boolean } = {},
): Observed {
  const { terminate, ...rest } = changes;
  const available = afterPass(observed(experiment(spec), { sets: [set()] }), START);
  const settled = afterPass({ ...available, runs: spec.analyses ? [run("Running")] : [] }, START);
  return { ...settled, experiment: experiment({ ...spec, terminate }, settled.experiment.status), ...rest };
}

function ended(spec: Partial<ExperimentSpec>, changes: Partial<Observed> = {}): Observed {
  return { ...afterPass(running(spec, { terminate: true }), START), ...changes };
}

const withRun = (phase: Phase) => ({ runs: [run(phase, { message: "because" })] });

const unmeasured = { runs: [{ ...run("Running"), status: { phase: "Running" } }] };
const terminated = (phase: Phase) => ({
  runs: [{ ...run(phase), spec: { ...run(phase).spec, terminate: true } }],
});
const cutShort = "it was terminated before it had finished";

describe("the progress deadline", () => {
  /** The phase after a pass every 10 s, with so many of three pods available at each. */
  function phaseAfter(availability: number[]) {
    const spec = { progressDeadlineSeconds: 25, templates: [template("canary", { replicas: 3 })] };
    return availability.reduce(
      (state, available, pass) =>
        afterPass({ ...state, sets: [set({ size: 3, available })] }, after(pass * 10)),
      observed(experiment(spec)),
    ).experiment.status.phase;
  }

  test.each([
    ["is not put off by a pod that flaps", [1, 0, 1, 0], "Failed"],
    ["is put off by a new best", [0, 0, 1, 0, 2, 1, 2], "Pending"],
    ["starts when a running template loses a pod", [3, 3, 3, 3, 1, 1, 2, 2, 2], "Pending"],
    ["and then passes", [3, 2, 1, 2, 1], "Failed"],
  ])("%s", (_name, availability, phase) => {
    expect(phaseAfter(availability)).toBe(phase);
  });
});

describe("the phase", () => {
  const waiting = afterPass(observed(experiment(timed), { sets: [set({ available: 0 })] }), START);

  test.each<[string, Observed, number, Phase, string?]>([
    ["is Pending until the pods are available", waiting, 599, "Pending"],
    [
      "is Failed at the progress deadline",
      waiting,
      600,
      "Failed",
      "Template 'canary' exceeded its progressDeadlineSeconds (600)",
    ],
    [
      "stays Pending past it while pods appear",
      { ...waiting, sets: [set({ pods: 2, available: 0 })] },
      600,
      "Pending",
    ],
    ["is Running once they are", { ...waiting, sets: [set()] }, 700, "Running"],
    ["stays Pending while the cache is stale", { ...waiting, sets: [set()], fresh: false }, 1, "Pending"],
    ["is Running within the duration", running(timed), 59, "Running"],
    ["is Successful at its end", running(timed), 60, "Successful"],
    ["is not Successful while the cache is stale", running(timed, { fresh: false }), 60, "Running"],
    [
      "is not Successful while pods are missing",
      running(timed, { sets: [set({ available: 0 })] }),
      60,
      "Pending",
    ],
    [
      "is not Successful before a run has begun to measure",
      running(timed, withRun("Pending")),
      60,
      "Running",
    ],
    ["is Running for good without a duration", running({}), 1e6, "Running"],
    ["is not ended by a run that is not required", running(timed, withRun("Successful")), 1, "Running"],
    ["follows a Failed run, even at the end", running(timed, withRun("Failed")), 60, "Failed", "because"],
    ["follows a run in Error", running(timed, withRun("Error")), 1, "Error", "because"],
    ["follows an Inconclusive run", running(timed, withRun("Inconclusive")), 1, "Inconclusive", "because"],
    [
      "follows a Failed run while the cache is stale",
      running(timed, { ...withRun("Failed"), fresh: false }),
      1,
      "Failed",
      "because",
    ],
    [
      "is Error when a run is deleted",
      running(timed, { runs: [] }),
      1,
      "Error",
      "AnalysisRun 'trial-check' was deleted before it finished",
    ],
    ["waits past the duration for a required run", running(gated), 600, "Running"],
    [
      "is Successful as soon as that run is",
      running(gated, withRun("Successful")),
      1,
      "Successful",
      "Required AnalysisRuns completed",
    ],
    ["says that it was terminated", running(timed, { terminate: true }), 1, "Successful", "Run Terminated"],
    [
      "with no duration, is whole if its runs have measured",
      running({ analyses: [check] }, { terminate: true }),
      1,
      "Successful",
    ],
    [
      "and is cut short if they have not",
      running({ analyses: [check] }, { ...unmeasured, terminate: true }),
      1,
      "Successful",
      "Run Terminated",
    ],
    ["waits for a result that may not be stored yet", running(timed, { awaitsStore: true }), 1e6, "Running"],
    ["waits past its duration for a measurement", running(timed, unmeasured), 659, "Running"],
    [
      "is Inconclusive if none comes",
      running(timed, unmeasured),
      660,
      "Inconclusive",
      "The analysis 'check' had no successful measurement of every metric in time",
    ],
    ["waits for a run that somebody is terminating", running(timed, terminated("Running")), 60, "Running"],
    [
      "is Inconclusive once that has ended",
      running(timed, terminated("Successful")),
      60,
      "Inconclusive",
      cutShort,
    ],
    [
      "is Inconclusive if it was required",
      running(gated, terminated("Successful")),
      1,
      "Inconclusive",
      cutShort,
    ],
    [
      "is Inconclusive when terminate stops a required run",
      running(gated, { ...terminated("Successful"), terminate: true }),
      1,
      "Inconclusive",
      cutShort,
    ],
    [
      "follows a Failed run on terminate",
      running(timed, { ...withRun("Failed"), terminate: true }),
      1,
      "Failed",
      "because",
    ],
    ["waits on terminate for a required run's result", running(gated, { terminate: true }), 1, "Running"],
    [
      "is Inconclusive on terminate before a required run",
      observed(experiment({ ...gated, terminate: true })),
      1,
      "Inconclusive",
      "Terminated before the required analysis 'check' started",
    ],
    ["never changes after the end", ended(timed, withRun("Failed")), 1, "Successful", "Run Terminated"],
  ])("%s", (_name, given, seconds, ...[phase, message]) => {
    const { status } = outcome(given, after(seconds));
    expect([status.phase, status.message]).toEqual([phase, message]);
  });
});

describe("the next pass is due", () => {
  test.each<[string, Observed, number | undefined]>([
    ["at the progress deadline", observed(experiment({ progressDeadlineSeconds: 20 })), after(20)],
    ["at the end of the duration", running(timed), after(60)],
    ["at the scale-down deadline", ended({}, { sets: [doomedAt(30)] }), after(30)],
    ["soon while the cache is stale", running(timed, { fresh: false }), after(2)],
    ["never when all is over", ended({}, { sets: [set({ size: 0 })], fresh: false }), undefined],
  ])("%s", (_name, given, wakeAt) => {
    expect(outcome(given, START).wakeAt).toBe(wakeAt);
  });
});

test.each<[string, Observed]>([
  ["waiting for pods", observed(experiment(timed), { sets: [set({ available: 0 })] })],
  ["running", running({ ...timed, ...served }, { services: [service()] })],
  ["waiting to scale down", ended(served, { sets: [doomedAt(30)], services: [service()] })],
  ["over", ended(timed, { sets: [set({ size: 0 })], ...withRun("Successful") })],
  ["invalid", observed(experiment({ duration: "soon" }))],
])("an Experiment that is %s causes no write", (_name, given) => {
  expect(outcome(afterPass(given, START), after(20)).writes).toEqual([]);
});

describe("the end", () => {
  test("is stored before runs are terminated, and both need a live read", () => {
    const { writes, irreversible, events, patchOf } = outcome(running(timed), after(60));
    expect(writes).toEqual([
      "patch Experiment trial",
      "patch AnalysisRun trial-check",
      "patch ReplicaSet trial-canary",
    ]);
    expect(irreversible).toEqual(writes.slice(0, 2));
    expect(events).toEqual(["TemplateSuccessful", "ExperimentSuccessful", "AnalysisRunTerminating"]);
    expect(patchOf(AnalysisRun)).toEqual({ spec: { terminate: true } });
  });

  const deadline = (value: string | null) => ({
    metadata: { annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: value } },
  });
  const emptied = { ...deadline(null), spec: { replicas: 0 } };

  test.each<[string, Observed, object | undefined]>([
    ["gives the set a deadline", ended({}), deadline(timestamp(after(40)))],
    ["keeps the set until then", ended({}, { sets: [doomedAt(11)] }), undefined],
    ["empties the set then", ended({}, { sets: [doomedAt(10)] }), emptied],
    ["empties the set at once without a delay", ended({ scaleDownDelaySeconds: 0 }), emptied],
    [
      "keeps a set that still gets traffic",
      ended({ scaleDownDelaySeconds: 0 }, { routedHashes: ["foreign"] }),
      undefined,
    ],
  ])("%s", (_name, given, patch) => {
    expect(outcome(given, after(10)).patchOf(ReplicaSet)).toEqual(patch);
  });

  test.each([
    [1, false],
    [0, true],
  ])("with %i pods left deletes the Service: %s", (pods, deleted) => {
    const { writes } = outcome(
      ended(served, { sets: [set({ size: 0, pods })], services: [service()] }),
      START,
    );
    expect(writes.includes("delete Service trial-canary")).toBe(deleted);
  });

  test("by terminate stops a required run, and keeps the pods for its result", () => {
    expect(outcome(running(gated, { terminate: true }), START).writes).toEqual([
      "patch AnalysisRun trial-check",
    ]);
  });
});

describe("a retry", () => {
  test("calls off the scale-down, and leaves the last attempt's run behind", () => {
    const { status, patchOf } = outcome(
      observed(experiment(timed), { sets: [doomedAt(30)], ...withRun("Failed") }),
      after(5),
    );
    expect(patchOf(ReplicaSet)).toEqual({
      metadata: { annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: null } },
    });
    expect(status).toMatchObject({
      phase: "Running",
      availableAt: timestamp(after(5)),
      analysisRuns: [{ analysisRun: "trial-check.1", phase: "Pending" }],
    });
  });

  test("scales an emptied set up, and does not count its dying pods", () => {
    const { status, patchOf } = outcome(observed(experiment(), { sets: [set({ size: 0, pods: 1 })] }), START);
    expect(patchOf(ReplicaSet)).toEqual({ spec: { replicas: 1 } });
    expect(status.phase).toBe("Pending");
  });
});

test("what leaves the spec of a running Experiment is wound down", () => {
  const before = running(timed);
  const edited = experiment({ templates: [template("baseline")] }, before.experiment.status);
  expect(outcome({ ...before, experiment: edited }, START).writes).toEqual([
    "create ReplicaSet trial-baseline",
    "patch Experiment trial",
    "patch AnalysisRun trial-check",
    "patch ReplicaSet trial-canary",
  ]);
});
