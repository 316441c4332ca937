import { describe, expect, test } from "@jest/globals";
import { isPodReady, type Pod } from "@slipway/resources";
import { pod } from "../testing/objects.ts";
import { planPod, type PodPlan } from "./plan.ts";

const placement = { ip: "198.51.100.1", startedAt: 10_500 };
const NOW = placement.startedAt;

const annotate = (subject: Pod, annotations: Record<string, string>): Pod => ({
  ...subject,
  metadata: {
    ...subject.metadata,
    annotations: Object.fromEntries(
      Object.entries(annotations).map(([key, value]) => [`slipway/sim-${key}`, value]),
    ),
  },
});

/** The pod after the planned write. A status patch only ever replaces whole fields. */
function afterPass(subject: Pod, now = NOW): Pod {
  const { effect } = planPod(subject, placement, now);
  return effect?.kind === "patchStatus"
    ? { ...subject, status: { ...subject.status, ...effect.patch } }
    : subject;
}

function summary(subject: Pod) {
  const { waiting, terminated } = subject.status!.containerStatuses![0]!.state!;
  const detail = waiting?.reason ?? terminated?.exitCode ?? (isPodReady(subject) ? "ready" : "unready");
  return `${subject.status!.phase} ${detail}`;
}

const jobOwner = { ownerReferences: [{ kind: "Job", controller: true }] };
const jobPod = pod({ metadata: jobOwner, spec: { restartPolicy: "Never" } });
const barePod = pod({ spec: { restartPolicy: "Never" } });
const running = afterPass(pod());
const deleted = (metadata: object) =>
  pod({ metadata: { deletionTimestamp: "1970-01-01T00:00:30Z", ...metadata }, status: running.status });

describe.each<[string, Pod, string]>([
  ["a pod runs and is ready", pod(), "Running ready"],
  ["sim-ready keeps it unready", annotate(pod(), { ready: "false" }), "Running unready"],
  ["sim-ready is followed live", annotate(running, { ready: "false" }), "Running unready"],
  ["sim-ready-after delays it", annotate(pod(), { "ready-after": "5s" }), "Running unready"],
  [
    "a waiting pod stays Pending",
    annotate(pod(), { "waiting-reason": "ErrImagePull" }),
    "Pending ErrImagePull",
  ],
  [
    "sim-ready-after delays the reason too",
    annotate(pod(), { "waiting-reason": "ErrImagePull", "ready-after": "5s" }),
    "Pending ContainerCreating",
  ],
  [
    "a pod that ran stays Running",
    annotate(running, { "waiting-reason": "CrashLoopBackOff" }),
    "Running CrashLoopBackOff",
  ],
  ["a Job's pod succeeds", jobPod, "Succeeded 0"],
  ["a Job's pod fails with its exit code", annotate(jobPod, { "exit-code": "3" }), "Failed 3"],
  ["sim-ready keeps a Job's pod running", annotate(jobPod, { ready: "false" }), "Running unready"],
  ["a pod outside a Job keeps running", barePod, "Running ready"],
  ["a pod outside a Job ends if told how", annotate(barePod, { "exit-code": "0" }), "Succeeded 0"],
  ["a pod that always restarts never ends", annotate(pod(), { "exit-code": "1" }), "Running ready"],
  ["bad values are ignored", annotate(pod(), { ready: "no", "ready-after": "soon" }), "Running ready"],
  [
    "a closed readiness gate holds it",
    pod({ spec: { readinessGates: [{ conditionType: "lb" }] } }),
    "Running unready",
  ],
  [
    "an open readiness gate does not",
    pod({
      spec: { readinessGates: [{ conditionType: "lb" }] },
      status: { conditions: [{ type: "lb", status: "True" }] },
    }),
    "Running ready",
  ],
  ["init containers finish at once", pod({ spec: { initContainers: [{ name: "init" }] } }), "Running ready"],
  [
    "a deleted pod that a finalizer holds ends",
    deleted({ deletionGracePeriodSeconds: 0, finalizers: ["job"] }),
    "Failed 143",
  ],
])("%s", (_name, subject, expected) => {
  test("after one write", () => {
    expect(summary(afterPass(subject))).toBe(expected);
  });

  test("and needs no second", () => {
    expect(planPod(afterPass(subject), placement, NOW + 2000).effect).toBeUndefined();
  });
});

test.each<[string, Pod, PodPlan]>([
  ["binds a new pod", pod({ spec: { nodeName: undefined } }), { effect: { kind: "bind" } }],
  [
    "leaves a gated pod unbound",
    pod({ spec: { nodeName: undefined, schedulingGates: [{ name: "quota" }] } }),
    {},
  ],
  ["leaves another node's pod alone", pod({ spec: { nodeName: "elsewhere" } }), {}],
  [
    "finishes a deletion",
    deleted({ deletionGracePeriodSeconds: 30 }),
    { effect: { kind: "finishDeletion" } },
  ],
  ["finishes a deletion only once", deleted({ deletionGracePeriodSeconds: 0 }), {}],
  ["never revives a pod that has ended", annotate(afterPass(jobPod), { "exit-code": "1" }), {}],
])("%s", (_name, subject, expected) => {
  expect(planPod(subject, placement, NOW)).toEqual(expected);
});

test("a delayed pod is ready exactly when its time has come", () => {
  const delayed = afterPass(annotate(pod(), { "ready-after": "5s" }));
  expect(planPod(delayed, placement, NOW + 4999)).toEqual({ wakeAt: NOW + 5000 });
  expect(summary(afterPass(delayed, NOW + 5000))).toBe("Running ready");
});
