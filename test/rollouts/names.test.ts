import { expect, test } from "@jest/globals";
import { AnalysisTemplate, Experiment, Job, Rollout, Service } from "@slipway/resources";
import {
  App,
  describeWithSandbox,
  eventually,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";

const INJECTED = { "injector.example/template": '{{ with secret "x" }}{{ .Data.password }}{{ end }}' };

const template = (version) => ({
  ...podTemplate(version),
  spec: { containers: [{ name: "web", image: `web:${version}`, ports: [{ containerPort: 8080 }] }] },
});

function jobMetric(name, settings = {}) {
  const metadata = { annotations: { ...INJECTED, "slipway/sim-exit-code": "0" } };
  const pod = {
    metadata,
    spec: { restartPolicy: "Never", containers: [{ name: "check", image: "check:1" }] },
  };
  return { name, provider: { job: { spec: { template: pod, ...settings } } } };
}

describeWithSandbox("the API server accepts every generated name", () => {
  test.concurrent.each([
    ["42 characters", "checkout-service-europe-west-production-v2"],
    ["253 characters, dots and a leading digit", "7.a-b".repeat(51).slice(0, 253)],
  ])("for a Rollout's name of %s", async (_name, name) => {
    const experiment = {
      templates: [
        { name: "baseline", specRef: "stable", service: {} },
        { name: "New_Build", specRef: "canary", service: {} },
      ],
      analyses: [{ name: "Smoke Test", templateName: "jobs", requiredForCompletion: true }],
    };
    const strategy = {
      canary: { steps: [{ experiment }], analysis: { templates: [{ templateName: "gate" }] } },
    };
    const app = await App.prepare(shared, strategy);
    app.health = "good";
    const { ns } = app;
    const metrics = [
      jobMetric("Error Rate"),
      jobMetric("error_rate"),
      jobMetric("a.b", { completionMode: "Indexed", completions: 1 }),
    ];
    await ns.create(AnalysisTemplate, { metadata: { name: "jobs" }, spec: { metrics } });
    await ns.create(Rollout, rolloutManifest(strategy, { replicas: 1, template: template("v1") }, { name }));
    await ns.expectToReach(Rollout, name, { status: { phase: "Healthy" } });

    await ns.patch(Rollout, name, { spec: { template: template("v2") } });
    await eventually(async () =>
      expect((await ns.list(Experiment)).map(({ status }) => status)).toMatchObject([
        { phase: "Successful" },
      ]),
    );
    await ns.expectToReach(Rollout, name, { status: { phase: "Healthy", observedGeneration: "2" } });
    expect(await ns.list(Service)).toHaveLength(2);
    expect((await ns.list(Job)).map(({ spec }) => spec.template.metadata.annotations)).toMatchObject(
      metrics.map(() => INJECTED),
    );
    await eventually(async () => expect(await ns.events(name)).not.toEqual([]));
  });
});
