import { expect, test } from "@jest/globals";
import { POD_HASH_LABEL, RUN_TYPE_LABEL } from "@slipway/resources";
import {
  aborted,
  object,
  pausedAt,
  promoted,
  replicaSet,
  rollout,
  STEPS,
  TIME,
  withDeployment,
} from "../testing/builders.ts";
import { viewOf } from "./index.ts";
import { podViews } from "./pods.ts";
import { stepView } from "./steps.ts";

const [stable, canary] = [replicaSet(1, 3), replicaSet(2, 1)];
const scope = { handled: true, reason: "" };
const view = (tree: object) =>
  viewOf({
    rollout: rollout(),
    replicaSets: [stable, canary],
    pods: [],
    runs: [],
    experiments: [],
    scope,
    stale: false,
    ...tree,
  });
const at = (status: object, spec?: object) => ({ rollout: rollout(status, spec) });
const invalid = { phase: "Degraded", conditions: [{ type: "InvalidSpec" }] };

test.each([
  ["a settled Rollout", "Healthy", at(promoted)],
  ["a spec that has not been seen", "Progressing", at({ ...promoted, observedGeneration: "0" })],
  ["a Rollout without a status", "Progressing", { rollout: { ...rollout(), status: undefined } }],
  ["a workload that has been seen", "Healthy", withDeployment()],
  ["a workload that has not", "Progressing", withDeployment(2)],
  ["an abort that has not been acted on", "Progressing", at({ ...pausedAt(1), abort: true })],
  ["an abort that has", "Degraded", at(aborted)],
  ["a retry that has not been acted on", "Progressing", at({ ...aborted, abort: false })],
  ["a full promotion of an aborted update", "Progressing", at({ ...aborted, promoteFull: true })],
  [
    "a full promotion that timed out",
    "Degraded",
    at({ promoteFull: true, currentStepIndex: 3, phase: "Degraded" }),
  ],
  ["a pause that has just been ended", "Progressing", at({ ...pausedAt(1), pauseConditions: [] })],
  ["an invalid spec, whose requests wait for ever", "Degraded", at({ ...invalid, abort: true })],
  ["an invalid spec with a workload", "Degraded", { ...withDeployment(2), ...at(invalid) }],
])("%s is %s", (_name, phase, tree) => {
  expect(view(tree).phase).toBe(phase);
});

const routed = { strategy: { canary: { steps: STEPS, trafficRouting: {} } } };
test.each([
  ["follow the pods without a router", at({}), 20, 25],
  ["follow the router with one", at({ canary: { weights: { canary: { weight: 10 } } } }, routed), 20, 10],
  ["ask for nothing after an abort", at(aborted), 0, 25],
  ["are whole after promotion", at(promoted, routed), 100, 100],
])("weights %s", (_name, tree, setWeight, actualWeight) => {
  expect(view(tree)).toMatchObject({ setWeight, actualWeight });
});

const blueGreen = { strategy: { blueGreen: { activeService: "web" } } };
test.each([
  ["a canary", at({}), [["canary"], ["stable"]]],
  ["a promoted canary", at(promoted), [["stable"], []]],
  ["a preview", at({ blueGreen: { activeSelector: "v1" } }, blueGreen), [["preview"], ["stable", "active"]]],
  ["a cut-over", at({ blueGreen: { activeSelector: "v2" } }, blueGreen), [["active"], ["stable"]]],
])("the roles in %s, newest revision first", (_name, tree, roles) => {
  expect(view(tree).revisions.map((revision) => revision.roles)).toEqual(roles);
});

test("runs sit under their revision or Experiment, with their args filled in and their latest measurements", () => {
  const labels = { [POD_HASH_LABEL]: "v2", [RUN_TYPE_LABEL]: "Step" };
  const experiment = object("Experiment", "trial", { labels }, rollout());
  const measurements = Array.from({ length: 12 }, (_, index) => ({ phase: "Successful", value: `${index}` }));
  const run = (name: string, owner: object) => ({
    ...object("AnalysisRun", name, { labels }, owner),
    spec: {
      args: [{ name: "limit", value: "20" }],
      metrics: [
        {
          name: "errors",
          successCondition: "result < {{args.limit}}",
          provider: { web: { url: "http://127.0.0.1" } },
        },
      ],
    },
    status: { phase: "Running", metricResults: [{ name: "errors", phase: "Running", measurements }] },
  });

  const [latest, earlier] = view({
    experiments: [experiment],
    runs: [run("own", rollout()), run("trials", experiment)],
  }).revisions;
  const metrics = [{ successCondition: "result < 20", measurements: measurements.slice(2) }];
  expect(latest).toMatchObject({
    analysisRuns: [{ name: "own", type: "Step", metrics }],
    experiments: [{ phase: "Pending", analysisRuns: [{ name: "trials" }] }],
  });
  expect(earlier).toMatchObject({ analysisRuns: [], experiments: [] });
});

const pod = (status: object, metadata = {}) => ({ ...object("Pod", "pod", metadata), status });
const container = (state: object) => [{ ready: false, restartCount: 0, state }];
test.each([
  ["Running", pod({ phase: "Running", containerStatuses: container({ running: {} }) })],
  ["Terminating", pod({ phase: "Running" }, { deletionTimestamp: TIME })],
  ["Evicted", pod({ phase: "Failed", reason: "Evicted" })],
  [
    "ErrImagePull",
    pod({ phase: "Pending", containerStatuses: container({ waiting: { reason: "ErrImagePull" } }) }),
  ],
  ["ExitCode:3", pod({ phase: "Running", containerStatuses: container({ terminated: { exitCode: 3 } }) })],
  ["Init:0/1", pod({ phase: "Pending", initContainerStatuses: container({ running: {} }) })],
  [
    "Init:Error",
    pod({
      phase: "Pending",
      initContainerStatuses: container({ terminated: { exitCode: 1, reason: "Error" } }),
    }),
  ],
])("a pod shows as %s", (status, subject) => {
  expect(podViews([subject])).toMatchObject([{ status }]);
});

test("the limit on pods never hides one that is not ready", () => {
  const ready = Array(150).fill(pod({ conditions: [{ type: "Ready", status: "True" }] }));
  const views = podViews([...ready, pod({})]);
  expect([views.length, views[0]?.ready]).toEqual([100, false]);
});

test.each([
  [{ setWeight: 0 }, "0"],
  [{ pause: {} }, ""],
  [{ pause: { duration: 30 } }, "30s"],
  [{ pause: { duration: "1h" } }, "1h"],
  [{ experiment: { duration: "5m", templates: [{ name: "a" }, { name: "b" }] } }, "a, b for 5m"],
  [{ setCanaryScale: { replicas: 2 } }, "replicas: 2"],
  [{ setHeaderRoute: { name: "beta" } }, "beta"],
])("the step %j has the detail %j", (step, detail) => {
  expect(stepView(step).detail).toBe(detail);
});

test("the release has a revision and a start only once the controller has acted on its template", () => {
  const releaseOf = (status, spec = {}, replicaSets = [stable, canary]) => {
    const object = rollout({ duration: { rolloutStartedAt: TIME }, ...status }, spec);
    object.metadata.annotations = canary.metadata.annotations;
    return view({ rollout: object, replicaSets }).release;
  };
  const begun = releaseOf({});
  const notBegun = { ...begun, revision: 0, startedAt: "" };
  expect(begun).toMatchObject({ uid: "Rollout-web", revision: 2, startedAt: TIME });
  expect(releaseOf({ observedGeneration: "0" }, { replicas: 9 })).toEqual(notBegun);
  expect(releaseOf({ abortedAt: TIME })).toEqual(notBegun);
  expect(releaseOf({}, {}, [stable])).toEqual(notBegun);
  expect(view(withDeployment(2)).release).toMatchObject({ templateHash: begun.templateHash, revision: 0 });

  const undone = releaseOf({}, { template: stable.spec.template });
  expect(undone.revision).toBe(0);
  expect(undone.templateHash).not.toBe(begun.templateHash);
});

test.each([{}, { spec: {} }, { spec: { containers: [{ resources: { limits: { cpu: "lots" } } }] } }])(
  "a Rollout with the invalid template %j can still be shown",
  (template) => {
    expect(view({ rollout: rollout({}, { template }) }).release.revision).toBe(0);
  },
);
