import { describe, expect, test } from "@jest/globals";
import { Status } from "nice-grpc";
import { waiversOf, withWaiver } from "../../waivers.ts";
import { pauseEndingOf } from "../pause-ending.ts";
import { aborted, pausedAt, promoted, rollout, TIME } from "../testing/builders.ts";
import { promote, promoteFully, skipStep } from "./promote.ts";

const NOW = Date.parse(TIME);
const patchesOf = ({ patches }) => patches.map(({ patch }) => patch);
const rejection = expect.objectContaining({ code: Status.FAILED_PRECONDITION });

const manual = { paused: true };
const blueGreen = { strategy: { blueGreen: { activeService: "web" } } };
const record = { conditions: [expect.objectContaining({ type: "PauseEnded" })] };
const endPause = { status: { pauseConditions: null, ...record } };
const endOnly = { status: { pauseConditions: null } };
const resume = { spec: { paused: false } };
const unseen = { observedGeneration: "0" };
const inconclusive = pausedAt(2, "InconclusiveAnalysisRun");
const run = { name: "run", status: "Inconclusive" };
const atInconclusiveStep = rollout({ ...inconclusive, canary: { currentStepAnalysisRunStatus: run } });

describe("promote", () => {
  test.each([
    ["ends a pause step", rollout(pausedAt(1)), [endPause]],
    ["ends a blue-green pause", rollout(pausedAt(undefined, "BlueGreenPause"), blueGreen), [endOnly]],
    ["leaves a weight that is being set", rollout(), []],
    ["leaves an analysis that is under way", rollout({ currentStepIndex: 2 }), []],
    ["leaves a blue-green update that is not paused", rollout({}, blueGreen), []],
    ["only resumes a manual pause", rollout(pausedAt(1), manual), [{ status: record }, resume]],
    ["resumes before the pause has been seen", rollout({ ...promoted, ...unseen }, manual), [resume]],
    ["leaves a promoted Rollout alone", rollout(promoted), []],
    ["leaves a resume that has not been acted on", rollout({ ...pausedAt(1), pauseConditions: [] }), []],
  ])("%s", (_name, live, expected) => {
    expect(patchesOf(promote({ rollout: live }, live, NOW))).toEqual(expected);
    expect(pauseEndingOf(live) !== undefined).toBe(expected.length > 0);
  });

  test("waives a step whose analysis was inconclusive, and says so before and after", () => {
    const decision = promote({ rollout: atInconclusiveStep }, atInconclusiveStep, NOW);
    const [{ status }] = patchesOf(decision);
    expect(status).toMatchObject({ pauseConditions: null, controllerPause: false, currentStepIndex: 3 });
    expect(waiversOf({ ...atInconclusiveStep.status, ...status })).toEqual([
      { step: 2, cause: "Inconclusive" },
    ]);
    expect([pauseEndingOf(atInconclusiveStep).effect, decision.message]).toEqual([
      "waive the inconclusive analysis at step 3 of 3 and go on, without a new run",
      "waived the inconclusive analysis at step 3 of 3 and went on, without a new run",
    ]);
  });

  test.each([
    [
      "background analysis",
      rollout({ ...inconclusive, canary: { currentBackgroundAnalysisRunStatus: run } }),
    ],
    ["experiment", rollout(pausedAt(2, "InconclusiveExperiment"))],
    [
      "pre-promotion analysis",
      rollout({ ...inconclusive, blueGreen: { prePromotionAnalysisRunStatus: run } }, blueGreen),
    ],
    [
      "post-promotion analysis",
      rollout({ ...inconclusive, blueGreen: { postPromotionAnalysisRunStatus: run } }, blueGreen),
    ],
  ])("has an inconclusive %s run again", (gate, live) => {
    const decision = promote({ rollout: live }, live, NOW);
    expect(patchesOf(decision)).toEqual([live.spec.strategy.blueGreen ? endOnly : endPause]);
    expect(pauseEndingOf(live).effect).toBe(`end the pause, and run the inconclusive ${gate} again`);
    expect(decision.message).toContain(`the inconclusive ${gate} runs again`);
  });

  test.each([
    ["the next step has begun", rollout(pausedAt(1)), rollout(pausedAt(2))],
    ["the pause has ended at the same step", rollout(inconclusive), rollout({ currentStepIndex: 2 })],
    ["the analysis has turned inconclusive", rollout(inconclusive), atInconclusiveStep],
    ["another caller has resumed it", rollout(pausedAt(1), manual), rollout(pausedAt(1))],
    ["another caller has paused it", rollout(), rollout({}, manual)],
    ["another update has begun", rollout(pausedAt(1)), rollout({ ...pausedAt(1), currentPodHash: "v3" })],
  ])("does nothing on a second attempt if %s", (_name, asked, live) => {
    expect(patchesOf(promote({ rollout: live }, asked, NOW))).toEqual([]);
  });

  test.each([
    ["an aborted update", rollout(aborted)],
    ["a status that describes an earlier spec", rollout({ ...promoted, ...unseen })],
  ])("rejects %s", (_name, live) => {
    expect(() => promote({ rollout: live }, live, NOW)).toThrow(rejection);
  });
});

describe("skipping a step", () => {
  const skip = (live, isStepNamed = false, asked = live) =>
    patchesOf(skipStep({ rollout: live }, { asked, isStepNamed }, NOW));
  const later = rollout({ currentStepIndex: 2 });
  const afterSkip = rollout(withWaiver(later, later.status, { step: 0, cause: "Skipped" }, NOW));

  test.each([
    ["a weight", rollout(), 0],
    ["a pause", rollout(pausedAt(1)), 1],
    ["an analysis", later, 2],
  ])("moves past %s, and records it in the same write", (_name, live, step) => {
    const [{ status }, ...others] = skip(live);
    expect(others).toEqual([]);
    expect(status).toMatchObject({
      pauseConditions: null,
      controllerPause: false,
      currentStepIndex: step + 1,
    });
    expect(waiversOf({ ...live.status, ...status })).toEqual([{ step, cause: "Skipped" }]);
  });

  test("a second skip must name its step", () => {
    expect(() => skip(afterSkip)).toThrow("--step=3");
    const [{ status }] = skip(afterSkip, true);
    expect(waiversOf({ ...afterSkip.status, ...status }).map(({ step }) => step)).toEqual([0, 2]);
  });

  test.each([
    ["after the last step", rollout({ currentStepIndex: 3 }), undefined],
    ["without an update", rollout(promoted), undefined],
    ["if the step ended while the request was being made", later, rollout(pausedAt(1))],
  ])("does nothing %s", (_name, live, asked) => {
    expect(skip(live, false, asked)).toEqual([]);
  });

  test.each([
    ["a blue-green Rollout", rollout({}, blueGreen)],
    ["an aborted update", rollout(aborted)],
    ["a retry that has not been acted on", rollout({ ...aborted, abort: false })],
    ["a status that describes an earlier spec", rollout(unseen)],
  ])("rejects %s", (_name, live) => {
    expect(() => skip(live)).toThrow(rejection);
  });
});

describe("promote in full", () => {
  const request = { status: { promoteFull: true } };
  test.each([
    ["overrules an abort", rollout(aborted), [request]],
    ["ends a manual pause too, after the status", rollout({}, manual), [request, resume]],
    ["finishes what an interrupted attempt began", rollout({ promoteFull: true }, manual), [resume]],
    ["leaves a promoted Rollout alone", rollout(promoted), []],
  ])("%s", (_name, live, expected) => {
    expect(patchesOf(promoteFully({ rollout: live }, live))).toEqual(expected);
  });

  test("never promotes an update that began after the request", () => {
    expect(() => promoteFully({ rollout: rollout({ currentPodHash: "v3" }) }, rollout())).toThrow(rejection);
  });
});
