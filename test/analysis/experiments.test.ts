import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  controllerReference,
  Experiment,
  EXPERIMENT_NAME_ANNOTATION,
  EXPERIMENT_TEMPLATE_ANNOTATION,
  INSTANCE_ID_LABEL,
  POD_HASH_LABEL,
  ReplicaSet,
  SCALE_DOWN_DEADLINE_ANNOTATION,
  Service,
  timestamp,
} from "@slipway/resources";
import { template } from "../../services/analysis/src/experiments/testing/builders.ts";
import { App, describeWithSandbox, eventually, type Namespace, serveHttp, shared } from "../support/index.ts";

const check = { name: "check", templateName: "health" };
const canary = template("canary");

function createExperiment(namespace: Namespace, spec: object, metadata: object = {}) {
  return namespace.create(Experiment, {
    metadata: { name: "trial", ...metadata },
    spec: { templates: [canary], scaleDownDelaySeconds: 0, ...spec },
  });
}

/** An AnalysisTemplate whose one metric reads `healthy` from the object returned. */
async function healthCheck(namespace: Namespace, schedule: object = {}) {
  const probe = { healthy: true, paths: [] as string[] };
  const { url } = await serveHttp((request, response) => {
    probe.paths.push(request.url!);
    response.setHeader("Content-Type", "application/json").end(JSON.stringify({ healthy: probe.healthy }));
  });
  const provider = { web: { url: `${url}/{{args.target}}`, jsonPath: "{$.healthy}" } };
  const spec = {
    args: [{ name: "target", value: "all" }],
    metrics: [{ name: "health", successCondition: "result == true", provider, ...schedule }],
  };
  await namespace.create(AnalysisTemplate, { metadata: { name: "health" }, spec });
  return { probe, spec };
}

function expectStatus(namespace: Namespace, status: object) {
  return namespace.expectToReach(Experiment, "trial", { status });
}

function expectEvents(namespace: Namespace, ...reasons: string[]) {
  return eventually(async () => {
    const recorded = (await namespace.events("trial")).map(({ reason }) => reason!);
    expect(recorded.filter((reason) => reasons.includes(reason))).toEqual(reasons);
  });
}

describeWithSandbox("Experiments", () => {
  test.concurrent("one runs two templates for its duration, then cleans up and falls silent", async () => {
    const namespace = await shared.namespace();
    const { probe } = await healthCheck(namespace, { interval: "1s" });
    await createExperiment(
      namespace,
      {
        duration: "4s",
        scaleDownDelaySeconds: 2,
        templates: [template("baseline", { replicas: 2 }), template("canary", { service: {} })],
        analyses: [{ ...check, args: [{ name: "target", value: "{{templates.canary.podTemplateHash}}" }] }],
      },
      { labels: { [INSTANCE_ID_LABEL]: "slipway" } },
    );

    const { status } = await expectStatus(namespace, {
      templateStatuses: [{ availableReplicas: 2 }, { availableReplicas: 1, serviceName: "trial-canary" }],
    });
    const hash = status!.templateStatuses![1]!.podTemplateHash;
    await namespace.expectToReach(Service, "trial-canary", {
      spec: { selector: { [POD_HASH_LABEL]: hash } },
    });

    await expectStatus(namespace, {
      phase: "Successful",
      conditions: [{ type: "Progressing", status: "False", reason: "ExperimentCompleted" }],
      analysisRuns: [{ analysisRun: "trial-check", phase: "Successful" }],
      templateStatuses: [{ replicas: 0 }, { replicas: 0 }],
    });
    await eventually(async () =>
      expect(
        (await namespace.get(Experiment, "trial"))?.status?.templateStatuses?.[1]?.serviceName,
      ).toBeUndefined(),
    );
    expect(await namespace.list(Service)).toEqual([]);
    expect(await namespace.get(AnalysisRun, "trial-check")).toMatchObject({
      metadata: { labels: { [INSTANCE_ID_LABEL]: "slipway" } },
      spec: { terminate: true },
    });
    expect(probe.paths).toContain(`/${hash}`);
    await expectEvents(
      namespace,
      "ExperimentPending",
      "ExperimentRunning",
      "AnalysisRunPending",
      "ExperimentSuccessful",
      "AnalysisRunTerminating",
    );

    const series = `{namespace="${namespace.name}",name="trial"`;
    const passes = async () => {
      const line = (await shared.metrics("analysis"))
        .split("\n")
        .find((text) => text.startsWith(`experiment_reconcile_count${series}`));
      return Number(line?.split(" ")[1]);
    };
    const before = {
      passes: await passes(),
      version: (await namespace.patch(Experiment, "trial", { metadata: { annotations: { nudge: "1" } } }))
        .metadata.resourceVersion,
    };
    await eventually(async () => expect(await passes()).toBeGreaterThan(before.passes));
    expect((await namespace.get(Experiment, "trial"))?.metadata.resourceVersion).toBe(before.version);
    expect(await shared.metrics("analysis")).toContain(`experiment_info${series},phase="Successful"} 1`);

    await namespace.delete(Experiment, "trial");
    await eventually(async () =>
      expect(
        (await shared.metrics("analysis"))
          .split("\n")
          .filter((line) => line.startsWith("experiment_") && line.includes(namespace.name)),
      ).toEqual([]),
    );
  });

  test.concurrent("a failed run ends it, and a retry starts a new one", async () => {
    const namespace = await shared.namespace();
    const { probe } = await healthCheck(namespace);
    probe.healthy = false;
    await createExperiment(namespace, { analyses: [{ ...check, requiredForCompletion: true }] });
    await expectStatus(namespace, {
      phase: "Failed",
      message: expect.stringContaining("health"),
      templateStatuses: [{ replicas: 0 }],
    });

    probe.healthy = true;
    await namespace.patch(Experiment, "trial", { status: null });
    await expectStatus(namespace, { phase: "Successful", analysisRuns: [{ analysisRun: "trial-check.1" }] });
    expect(await namespace.list(ReplicaSet)).toHaveLength(1);
    await expectEvents(
      namespace,
      "AnalysisRunFailed",
      "ExperimentFailed",
      "AnalysisRunSuccessful",
      "ExperimentSuccessful",
    );
  });

  test.concurrent("pods that never become ready fail it at the deadline", async () => {
    const namespace = await shared.namespace();
    await healthCheck(namespace);
    const metadata = { ...canary.template.metadata, annotations: { "slipway/sim-ready": "false" } };
    await createExperiment(namespace, {
      progressDeadlineSeconds: 2,
      analyses: [check],
      templates: [{ ...canary, template: { ...canary.template, metadata } }],
    });

    await expectStatus(namespace, { phase: "Failed", templateStatuses: [{ status: "Failed", replicas: 0 }] });
    expect(await namespace.list(AnalysisRun)).toEqual([]);
  });

  test.concurrent("terminate ends it, and its pods outlive it by the delay", async () => {
    const namespace = await shared.namespace();
    await createExperiment(namespace, { scaleDownDelaySeconds: 600 });
    await expectStatus(namespace, { phase: "Running" });
    await namespace.patch(Experiment, "trial", { spec: { terminate: true } });

    await expectStatus(namespace, { phase: "Successful" });
    await namespace.expectToReach(ReplicaSet, "trial-canary", {
      metadata: { annotations: { [SCALE_DOWN_DEADLINE_ANNOTATION]: expect.any(String) } },
      spec: { replicas: 1 },
    });
  });

  test.concurrent("an invalid one names the field and creates nothing until it is mended", async () => {
    const namespace = await shared.namespace();
    await createExperiment(namespace, {
      templates: [{ ...canary, template: { ...canary.template, spec: { containers: [] } } }],
    });
    await expectStatus(namespace, {
      phase: "Error",
      message: expect.stringContaining("spec.templates[0].template.spec.containers"),
      conditions: [{ type: "InvalidSpec" }],
    });
    expect(await namespace.list(ReplicaSet)).toEqual([]);

    await namespace.patch(Experiment, "trial", { spec: { templates: [canary] } });
    await expectStatus(namespace, { phase: "Running", conditions: [{ type: "Progressing" }] });
  });

  test.concurrent("a template that only the API server can fault is an Error", async () => {
    const namespace = await shared.namespace();
    const spec = { ...canary.template.spec, dnsPolicy: "Sometimes" };
    await createExperiment(namespace, { templates: [{ ...canary, template: { ...canary.template, spec } }] });
    await expectStatus(namespace, { phase: "Error", message: expect.stringContaining("dnsPolicy") });
  });

  test.concurrent("names that others hold are left to them", async () => {
    const namespace = await shared.namespace();
    const { spec } = await healthCheck(namespace);
    const set = await namespace.create(ReplicaSet, {
      metadata: { name: "trial-canary" },
      spec: { replicas: 0, selector: canary.selector, template: canary.template },
    });
    await namespace.create(AnalysisRun, {
      metadata: { name: "trial-check", labels: { [INSTANCE_ID_LABEL]: "other" } },
      spec,
    });
    await createExperiment(namespace, { analyses: [{ ...check, requiredForCompletion: true }] });

    await expectStatus(namespace, {
      phase: "Successful",
      templateStatuses: [{ collisionCount: 1 }],
      analysisRuns: [{ analysisRun: "trial-check.1" }],
    });
    expect((await namespace.get(ReplicaSet, "trial-canary"))?.spec).toEqual(set.spec);
    expect((await namespace.get(AnalysisRun, "trial-check"))?.spec.terminate).toBeUndefined();
  });

  test.concurrent("a Service name passes from one Experiment to the next", async () => {
    const namespace = await shared.namespace();
    const templates = [template("canary", { service: { name: "preview" } })];
    await createExperiment(namespace, { templates }, { name: "earlier" });
    await namespace.expectToReach(Experiment, "earlier", { status: { phase: "Running" } });
    await createExperiment(namespace, { templates });
    await expectStatus(namespace, { phase: "Pending", message: expect.stringContaining("preview") });

    await namespace.patch(Experiment, "earlier", { spec: { terminate: true } });
    await expectStatus(namespace, { phase: "Running", templateStatuses: [{ serviceName: "preview" }] });
  });

  test.concurrent("one that Argo Rollouts started is taken over as it stands", async () => {
    const namespace = await shared.namespace();
    const { probe, spec } = await healthCheck(namespace, { interval: "1s" });
    const upstream = { [INSTANCE_ID_LABEL]: "argo" };
    const experiment = await createExperiment(
      namespace,
      { templates: [{ ...canary, service: {} }], analyses: [check] },
      { labels: upstream },
    );
    const ownerReferences = [controllerReference(experiment)];
    const annotations = { [EXPERIMENT_NAME_ANNOTATION]: "trial", [EXPERIMENT_TEMPLATE_ANNOTATION]: "canary" };
    const hash = { [POD_HASH_LABEL]: "7d9c8b5f64" };
    const labels = { app: "web", ...hash };
    const metadata = { name: "trial-canary-old", ownerReferences, annotations };
    await namespace.create(ReplicaSet, {
      metadata: { ...metadata, labels: hash },
      spec: {
        replicas: 1,
        selector: { matchLabels: labels },
        template: { ...canary.template, metadata: { labels } },
      },
    });
    await namespace.create(Service, { metadata, spec: { selector: hash, ports: [{ port: 8080 }] } });
    await namespace.create(AnalysisRun, {
      metadata: { name: "trial-check", ownerReferences, labels: upstream },
      spec,
    });
    await namespace.expectToReach(ReplicaSet, metadata.name, { status: { availableReplicas: 1 } });
    // Once `analysis` has acted on a later ReplicaSet and a later Service, its cache has these.
    await App.deploy(shared, { blueGreen: { activeService: "active" } });
    const availableAt = timestamp(Date.now() - 60_000);
    const status = {
      phase: "Running",
      availableAt,
      analysisRuns: [{ name: "check", analysisRun: "trial-check", phase: "Pending" }],
    };
    await namespace.patch(Experiment, "trial", { status });
    expect(namespace.writes()).toEqual([]);

    const handOver = { metadata: { labels: { [INSTANCE_ID_LABEL]: "slipway" } } };
    await namespace.patch(AnalysisRun, "trial-check", handOver);
    await namespace.patch(Experiment, "trial", handOver);
    await expectStatus(namespace, {
      phase: "Running",
      availableAt,
      templateStatuses: [{ podTemplateHash: "7d9c8b5f64", serviceName: metadata.name }],
      analysisRuns: [{ analysisRun: "trial-check", phase: "Running" }],
    });
    expect(
      namespace
        .writes()
        .filter(({ verb, objectRef }) => verb !== "patch" || objectRef.resource === "replicasets"),
    ).toEqual([]);

    probe.healthy = false;
    await expectStatus(namespace, { phase: "Failed", templateStatuses: [{ replicas: 0 }] });
  });
});
