import { expect, test } from "@jest/globals";
import { Status } from "nice-grpc";
import { aborted, promoted, rollout, TIME } from "../testing/builders.ts";
import type { Decision } from "./decision.ts";
import { abort, pause, restart, retry } from "./control.ts";

const patchesOf = ({ patches }: Decision) => patches.map(({ patch }) => patch);
const rejection = expect.objectContaining({ code: Status.FAILED_PRECONDITION });

const manual = { paused: true };
const unseen = { observedGeneration: "0" };

const restartNow = (subject) => restart(subject, Date.parse(TIME) + 999);

test.each([
  ["abort stores the request", abort, rollout(), [{ status: { abort: true } }]],
  ["abort does not wait for the controller", abort, rollout(unseen), [{ status: { abort: true } }]],
  [
    "abort takes back a full promotion",
    abort,
    rollout({ promoteFull: true }),
    [{ status: { abort: true, promoteFull: false } }],
  ],
  ["abort twice is once", abort, rollout(aborted), []],
  ["abort needs an update", abort, rollout(promoted), []],
  ["retry takes back an abort", retry, rollout(aborted), [{ status: { abort: false } }]],
  ["retry needs an abort", retry, rollout(), []],
  ["pause sets the spec", pause, rollout(), [{ spec: manual }]],
  ["pause twice is once", pause, rollout({}, manual), []],
  ["restart stores whole seconds", restartNow, rollout(), [{ spec: { restartAt: TIME } }]],
  ["restart twice in a second is once", restartNow, rollout({}, { restartAt: TIME }), []],
])("%s", (_name, verb, live, expected) => {
  expect(patchesOf(verb({ rollout: live }))).toEqual(expected);
});

test("abort never claims that there is no update while one may be about to begin", () => {
  expect(() => abort({ rollout: rollout({ ...promoted, ...unseen }) })).toThrow(rejection);
});
