import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { AnalysisRun, type AnalysisRunSpec, controllerReference, Job, Pod, Secret } from "@slipway/resources";
import { analysisRun, jobMetric, metric } from "../../testing/builders.ts";
import { Harness } from "../../testing/harness.ts";
import { errorReply } from "../../testing/memory-api.ts";

const { uid } = analysisRun().metadata;
afterEach(() => void jest.restoreAllMocks());

/** Makes passes, with the clock standing still, until each metric has a Job on record. */
async function launch(harness: Harness): Promise<Harness> {
  const launched = () =>
    harness.run.status?.metricResults?.filter(
      ({ measurements }) => measurements?.at(-1)?.phase === "Running",
    );
  for (;;) {
    const woken = harness.woken();
    await harness.pass();
    if (launched()?.length === harness.run.spec.metrics.length) return harness;
    await woken;
  }
}

const running = (spec: Partial<AnalysisRunSpec> = {}) =>
  launch(new Harness({ metrics: [jobMetric()], ...spec }));
const namesOf = ({ jobs }: Harness) => jobs.map(({ metadata }) => metadata.name.replace(`${uid}.`, ""));

function end(harness: Harness, type: "Complete" | "Failed", job = harness.jobs.at(-1)!): void {
  harness.api.apply(Job, job.metadata, { status: { conditions: [{ type, status: "True" }] } });
}

function wait(harness: Harness, reason: string, list = "containerStatuses"): void {
  harness.api.apply(
    Pod,
    { namespace: "shop", name: "smoke-x" },
    {
      metadata: {
        labels: harness.jobs[0]?.spec?.template.metadata?.labels,
        ownerReferences: [controllerReference(harness.jobs[0]!)],
      },
      spec: { containers: [] },
      status: { [list]: [{ name: "test", state: { waiting: { reason, message: "no such image" } } }] },
    },
  );
}

test("creates a Job that the run owns, and writes nothing while it runs", async () => {
  const harness = await running();
  const labels = { "analysisrun.argoproj.io/uid": uid };
  expect(harness.jobs).toMatchObject([
    {
      metadata: {
        name: `${uid}.smoke.1`,
        labels,
        annotations: {
          "analysisrun.argoproj.io/name": "check",
          "analysisrun.argoproj.io/namespace": "shop",
          "analysisrun.argoproj.io/metric-name": "smoke",
        },
        ownerReferences: [{ uid, controller: true }],
      },
      spec: { backoffLimit: 0, template: { metadata: { labels } } },
    },
  ]);
  expect(harness.result?.measurements?.[0]?.metadata).toEqual({
    "job-name": `${uid}.smoke.1`,
    "job-namespace": "shop",
  });

  wait(harness, "ContainerCreating");
  harness.now += 60_000;
  expect(await harness.pass()).toMatchObject({ wrote: false });
});

test.each([
  ["Complete", "Successful"],
  ["Failed", "Failed"],
] as const)("a Job that is %s makes the run %s, whatever the conditions", async (type, phase) => {
  const harness = await running({ metrics: [jobMetric({ successCondition: "false" })] });
  end(harness, type);
  await harness.pass();
  expect([harness.run.status?.phase, namesOf(harness)]).toEqual([phase, ["smoke.1"]]);
});

test.each([
  ["Complete", { successful: 1 }, undefined],
  ["Failed", { failed: 1 }, "Metric assessed Failed due to failed (1) > failureLimit (0)"],
] as const)("a run with only a dry-run Job succeeds when that is %s", async (type, tally, message) => {
  const harness = await running({ dryRun: [{ metricName: ".*" }] });
  end(harness, type);
  await harness.pass();
  const { phase, runSummary, dryRunSummary } = harness.run.status!;
  expect([phase, runSummary, dryRunSummary]).toEqual(["Successful", {}, { count: 1, ...tally }]);
  expect([harness.result?.dryRun, harness.result?.message]).toEqual([true, message]);
});

test.each([
  ["ImagePullBackOff", "containerStatuses"],
  ["InvalidImageName", "initContainerStatuses"],
])("%s in %s is Inconclusive", async (reason, list) => {
  const harness = await running();
  wait(harness, reason, list);
  await harness.pass();
  expect(harness.run.status?.phase).toBe("Inconclusive");
  expect(harness.result?.message).toBe(
    `Pod smoke-x, container test has terminal error (${reason}): no such image\n`,
  );
});

describe("termination", () => {
  test("deletes the Job, and is never a success", async () => {
    const harness = await running();
    wait(harness, "ImagePullBackOff");
    harness.terminate();
    await harness.pass();
    expect([harness.run.status?.phase, harness.result?.message, harness.jobs]).toEqual([
      "Inconclusive",
      "Metric Terminated",
      [],
    ]);
  });

  test("catches a Job that is still being created", async () => {
    const harness = new Harness({ metrics: [jobMetric()] });
    await harness.pass();
    harness.terminate();
    await harness.finish();
    expect([harness.run.status?.phase, harness.jobs]).toEqual(["Inconclusive", []]);
  });

  test("catches a Job that the last owner never recorded", async () => {
    const harness = new Harness({ metrics: [jobMetric()] });
    await Promise.all([harness.woken(), harness.pass()]);
    harness.changeOwner();
    harness.terminate();
    await harness.finish();
    expect(harness.jobs).toEqual([]);
  });

  test("keeps the outcome of a Job that had already ended", async () => {
    const harness = await running();
    end(harness, "Failed");
    harness.terminate();
    await harness.pass();
    expect([harness.run.status?.phase, namesOf(harness)]).toEqual(["Failed", ["smoke.1"]]);
  });

  test("by a failed metric is not held up by a Job that cannot be deleted", async () => {
    const harness = await running({ metrics: [jobMetric(), jobMetric({ name: "load" })] });
    end(harness, "Failed");
    harness.api.failOnce(/^DELETE/, () => errorReply(500, "InternalError"));
    await harness.finish();
    expect(harness.run.status?.phase).toBe("Failed");
  });

  test("deletes no Job but the run's own, whatever the status names", async () => {
    const harness = await running();
    harness.api.apply(Job, { namespace: "bank", name: "payroll" }, {});
    const measurements = [{ phase: "Running", metadata: { "job-name": "payroll", "job-namespace": "bank" } }];
    harness.api.apply(AnalysisRun, harness.ref, {
      status: { metricResults: [{ ...harness.result, measurements }] },
    });
    harness.terminate();
    await harness.finish();
    expect(harness.api.list(Job, "bank")).toHaveLength(1);
  });
});

test("adopts the Job of a measurement that the last owner never recorded", async () => {
  const harness = new Harness({ metrics: [jobMetric()] });
  await Promise.all([harness.woken(), harness.pass()]);
  harness.changeOwner();
  expect(namesOf(await launch(harness))).toEqual(["smoke.1"]);
});

test("gives a Job each to two metrics whose names are cut alike", async () => {
  const metrics = ["read", "write"].map((kind) => jobMetric({ name: `checkout-service-smokes-${kind}` }));
  const harness = await running({ metrics });
  expect(namesOf(harness)).toEqual(["checkout-service-smokes.1", expect.stringMatching(/^[\da-f]{24}\.1$/)]);
});

test("believes that a Job is gone only when the API server says so", async () => {
  const harness = await running();
  const cached = jest.spyOn(harness.cluster, "get");
  cached.mockResolvedValueOnce(harness.run).mockResolvedValueOnce(undefined);
  await harness.pass();
  harness.api.failOnce(/^GET .*jobs/, () => errorReply(503, "ServiceUnavailable"));
  await harness.pass();
  expect(harness.result?.error).toBeUndefined();

  harness.api.remove(Job, harness.jobs[0]!.metadata);
  await harness.pass();
  expect(harness.result?.measurements).toMatchObject([
    { phase: "Error", message: `jobs.batch "${uid}.smoke.1" not found` },
  ]);
});

test("a Job that the API server rejects is an Error", async () => {
  const harness = new Harness({ metrics: [jobMetric({ consecutiveErrorLimit: 0 })] });
  harness.api.failOnce(/^POST/, () => errorReply(422, "Invalid", "spec.template: Required value"));
  await harness.finish();
  expect(harness.result).toMatchObject({ phase: "Error", message: "spec.template: Required value" });
});

test("retention deletes a metric's old Jobs, and spares another metric's", async () => {
  const harness = await running({
    metrics: [jobMetric({ name: "load" }), jobMetric({ interval: "5s" })],
    measurementRetention: [{ metricName: ".*", limit: 1 }],
  });
  end(harness, "Complete");
  await harness.pass();
  harness.now += 5000;
  expect(namesOf(await launch(harness))).toEqual(["load.1", "smoke.2"]);
});

test("puts Jobs in the namespace that the operator chose, without an owner", async () => {
  jest.replaceProperty(process, "env", { ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE: "probes" });
  const harness = await running();
  expect(harness.api.list(Job, "probes").map(({ metadata }) => metadata.ownerReferences)).toEqual([
    undefined,
  ]);
});

test("names what it cannot do: Jobs in another cluster", async () => {
  jest.replaceProperty(process, "env", { ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG: "in-cluster" });
  const harness = new Harness({ metrics: [jobMetric()] });
  await harness.finish();
  expect(harness.result?.message).toMatch(/^ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG is not supported/);
});

test("a measurement in flight that no provider can resume is an Error", async () => {
  const harness = await running();
  const metrics = [metric({ name: "smoke", provider: { kayenta: {} } })];
  harness.api.apply(AnalysisRun, harness.ref, { spec: { metrics } });
  await harness.pass();
  expect(harness.result?.measurements).toMatchObject([{ phase: "Error" }]);
});

describe("an arg from a Secret", () => {
  const valueFrom = { secretKeyRef: { name: "api", key: "token" } };
  const reference = { name: "SLIPWAY_SECRET_1", valueFrom };
  function using(pod: object) {
    const provider = { job: { spec: { template: { spec: pod } } } };
    const args = [
      { name: "host", value: "shop.test" },
      { name: "token", valueFrom },
    ];
    const harness = new Harness({ metrics: [{ name: "smoke", provider }], args });
    harness.api.apply(Secret, { namespace: "shop", name: "api" }, { data: { token: btoa("hunter2") } });
    return harness;
  }

  test("reaches the containers that use it by reference", async () => {
    const { jobs } = await launch(
      using({
        initContainers: [{ name: "login", env: [{ name: "AUTH", value: "Bearer {{ args.token }}" }] }],
        containers: [
          { name: "test", command: ["curl", "{{args.host}}?t={{args.token}}"], args: ["${{args.token}}"] },
          { name: "other", args: ["{{args.host}}"] },
        ],
      }),
    );
    expect(jobs[0].spec.template.spec).toEqual({
      initContainers: [
        { name: "login", env: [reference, { name: "AUTH", value: "Bearer $(SLIPWAY_SECRET_1)" }] },
      ],
      containers: [
        {
          name: "test",
          command: ["curl", "shop.test?t=$(SLIPWAY_SECRET_1)"],
          args: ["$$$(SLIPWAY_SECRET_1)"],
          env: [reference],
        },
        { name: "other", args: ["shop.test"] },
      ],
    });
  });

  test("is an Error anywhere else, and makes no Job", async () => {
    const harness = using({ containers: [{ name: "test", workingDir: "/{{args.token}}" }] });
    while (harness.result?.measurements === undefined) {
      const woken = harness.woken();
      await harness.pass();
      if (harness.result?.measurements === undefined) await woken;
    }
    expect(harness.result.measurements).toMatchObject([
      { phase: "Error", message: expect.stringContaining('the arg "token" is from a Secret') },
    ]);
    expect(harness.jobs).toEqual([]);
  });
});
