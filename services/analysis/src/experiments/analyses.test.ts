import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  type ExperimentAnalysis,
  type ExperimentSpec,
  INSTANCE_ID_LABEL,
} from "@slipway/resources";
import type { Observed } from "./model.ts";
import { experiment, observed, run, set, START } from "./testing/builders.ts";
import { afterPass, outcome } from "./testing/outcome.ts";

function available(analysis: Partial<ExperimentAnalysis> = {}, spec: Partial<ExperimentSpec> = {}): Observed {
  return observed(
    experiment({ ...spec, analyses: [{ name: "check", templateName: "errors", ...analysis }] }),
    { sets: [set()] },
  );
}

const withTarget = (value: string, spec?: Partial<ExperimentSpec>) =>
  available({ args: [{ name: "target", value }] }, spec);
const named = afterPass(available(), START);

test("no run starts before the pods are available", () => {
  const { status } = outcome({ ...available(), sets: [set({ available: 0 })] }, START);
  expect(status.analysisRuns).toEqual([{ name: "check", analysisRun: "", phase: "" }]);
});

test("a run's name is stored first, and the run is created and announced after", () => {
  expect(outcome(available(), START)).toMatchObject({
    writes: ["patch Experiment trial"],
    events: ["TemplateRunning", "ExperimentRunning"],
    status: { analysisRuns: [{ analysisRun: "trial-check", phase: "Pending" }] },
  });
  expect(outcome(named, START)).toMatchObject({
    writes: ["create AnalysisRun trial-check"],
    irreversible: ["create AnalysisRun trial-check"],
    events: ["AnalysisRunPending"],
  });
});

test.each([
  ["{{templates.canary.podTemplateHash}}", "foreign"],
  ["pod=~{{ templates.canary.replicaset.name }}-.*", "pod=~trial-canary-.*"],
  [
    "{{ .pod }} {{ if eq .hash '{{templates.canary.podTemplateHash}}' }}",
    "{{ .pod }} {{ if eq .hash 'foreign' }}",
  ],
  ["{{experiment.availableAt}}/{{experiment.finishedAt}}", "2026-01-01T00:00:00Z/2026-01-01T01:30:00Z"],
])("the arg %s becomes %s", (given, value) => {
  const [draft] = outcome(afterPass(withTarget(given, { duration: "1h30m" }), START), START).drafts(
    AnalysisRun,
  );
  expect(draft?.spec.args).toEqual([{ name: "target", value }]);
});

test("a run gets the Experiment's rules and metadata, and its instance id above all", () => {
  const rules = { dryRun: [{ metricName: ".*" }], measurementRetention: [{ metricName: ".*", limit: 3 }] };
  const analysisRunMetadata = {
    labels: { team: "shop", [INSTANCE_ID_LABEL]: "other" },
    annotations: { note: "a" },
  };
  const given = afterPass(available({}, { ...rules, analysisRunMetadata }), START);
  const metadata = { ...given.experiment.metadata, labels: { [INSTANCE_ID_LABEL]: "slipway" } };

  expect(
    outcome({ ...given, experiment: { ...given.experiment, metadata } }, START).drafts(AnalysisRun),
  ).toMatchObject([
    {
      metadata: { labels: { team: "shop", [INSTANCE_ID_LABEL]: "slipway" }, annotations: { note: "a" } },
      spec: rules,
    },
  ]);
  expect(outcome(given, START).drafts(AnalysisRun)[0]?.metadata.labels).toEqual({ team: "shop" });
});

test.each<[string, Observed, string]>([
  ["the same run in progress is reused", { ...available(), runs: [run("Running")] }, "trial-check"],
  ["a run with other args is not", { ...withTarget("some"), runs: [run("Running")] }, "trial-check.1"],
  [
    "finished runs are not",
    { ...available(), runs: [run("Successful"), run("Failed", { name: "trial-check.1" })] },
    "trial-check.2",
  ],
  [
    "a name that someone else holds is given up",
    { ...named, rejections: [{ kind: AnalysisRun, name: "trial-check", occupant: set() }] },
    "trial-check.1",
  ],
])("%s", (_name, given, analysisRun) => {
  expect(outcome(given, START).status.analysisRuns).toMatchObject([{ analysisRun }]);
});

test("a run that failed before any pass saw it still fails the Experiment", () => {
  expect(outcome({ ...named, runs: [run("Failed")] }, START).status.phase).toBe("Failed");
});

test.each<[string, Observed, RegExp]>([
  [
    "a missing template, before any pod is made",
    { ...available({ templateName: "nope" }), sets: [] },
    /^AnalysisTemplate verification.*'nope' not found/,
  ],
  [
    "a template of the wrong scope",
    available({ clusterScope: true }),
    /ClusterAnalysisTemplate 'errors' not found/,
  ],
  [
    "an unknown placeholder",
    withTarget("{{templates.nope.podTemplateHash}}"),
    /failed to resolve \{\{templates\.nope/,
  ],
  ["an end time without a duration", withTarget("{{experiment.finishedAt}}"), /failed to resolve/],
  [
    "a errorReply of the run",
    { ...named, rejections: [{ kind: AnalysisRun, name: "trial-check", message: "denied" }] },
    /denied/,
  ],
])("%s is an Error", (_name, given, message) => {
  const { status, writes } = outcome(given, START);
  expect(status).toMatchObject({ phase: "Error", message: expect.stringMatching(message) });
  expect(writes.filter((write) => write.startsWith("create"))).toEqual([]);
});
