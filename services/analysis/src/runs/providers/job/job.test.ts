import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { AnalysisRun, type AnalysisRunSpec, controllerReference, Job, Pod, Secret } from "@slipway/resources";
import { Bench } from "../../testing/harness.ts";
import { analysisRun, jobMetric, metric } from "../../testing/builders.ts";
import { refusal } from "../../testing/memory-api.ts";

const { uid } = analysisRun().metadata;
afterEach(() => void jest.restoreAllMocks());

/** Makes passes, with the clock standing still, until each metric has a Job on record. */
async function launch(bench: Bench): Promise<Bench> {
  const launched = () =>
    bench.run.status?.metricResults?.filter(({ measurements }) => measurements?.at(-1)?.phase === "Running");
  for (;;) {
    const woken = bench.woken();
    await bench.pass();
    if (launched()?.length === bench.run.spec.metrics.length) return bench;
    await woken;
  }
}

const running = (spec: Partial<AnalysisRunSpec> = {}) =>
  launch(new Bench({ metrics: [jobMetric()], ...spec }));
const namesOf = ({ jobs }: Bench) => jobs.map(({ metadata }) => metadata.name.replace(`${uid}.`, ""));

function end(bench: Bench, type: "Complete" | "Failed", job = bench.jobs.at(-1)!): void {
  bench.api.apply(Job, job.metadata, { status: { conditions: [{ type, status: "True" }] } });
}

function wait(bench: Bench, reason: string, list = "containerStatuses"): void {
  bench.api.apply(
    Pod,
    { namespace: "shop", name: "smoke-x" },
    {
      metadata: {
        labels: bench.jobs[0]?.spec?.template.metadata?.labels,
        ownerReferences: [controllerReference(bench.jobs[0]!)],
      },
      spec: { containers: [] },
      status: { [list]: [{ name: "test", state: { waiting: { reason, message: "no such image" } } }] },
    },
  );
}

test("creates a Job that the run owns, and writes nothing while it runs", async () => {
  const bench = await running();
  const labels = { "analysisrun.argoproj.io/uid": uid };
  expect(bench.jobs).toMatchObject([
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
  expect(bench.result?.measurements?.[0]?.metadata).toEqual({
    "job-name": `${uid}.smoke.1`,
    "job-namespace": "shop",
  });

  wait(bench, "ContainerCreating");
  bench.now += 60_000;
  expect(await bench.pass()).toMatchObject({ wrote: false });
});

test.each([
  ["Complete", "Successful"],
  ["Failed", "Failed"],
] as const)("a Job that is %s makes the run %s, whatever the conditions", async (type, phase) => {
  const bench = await running({ metrics: [jobMetric({ successCondition: "false" })] });
  end(bench, type);
  await bench.pass();
  expect([bench.run.status?.phase, namesOf(bench)]).toEqual([phase, ["smoke.1"]]);
});

test.each([
  ["Complete", { successful: 1 }, undefined],
  ["Failed", { failed: 1 }, "Metric assessed Failed due to failed (1) > failureLimit (0)"],
] as const)("a run with only a dry-run Job succeeds when that is %s", async (type, tally, message) => {
  const bench = await running({ dryRun: [{ metricName: ".*" }] });
  end(bench, type);
  await bench.pass();
  const { phase, runSummary, dryRunSummary } = bench.run.status!;
  expect([phase, runSummary, dryRunSummary]).toEqual(["Successful", {}, { count: 1, ...tally }]);
  expect([bench.result?.dryRun, bench.result?.message]).toEqual([true, message]);
});

test.each([
  ["ImagePullBackOff", "containerStatuses"],
  ["InvalidImageName", "initContainerStatuses"],
])("%s in %s is Inconclusive", async (reason, list) => {
  const bench = await running();
  wait(bench, reason, list);
  await bench.pass();
  expect(bench.run.status?.phase).toBe("Inconclusive");
  expect(bench.result?.message).toBe(
    `Pod smoke-x, container test has terminal error (${reason}): no such image\n`,
  );
});

describe("termination", () => {
  test("deletes the Job, and is never a success", async () => {
    const bench = await running();
    wait(bench, "ImagePullBackOff");
    bench.terminate();
    await bench.pass();
    expect([bench.run.status?.phase, bench.result?.message, bench.jobs]).toEqual([
      "Inconclusive",
      "Metric Terminated",
      [],
    ]);
  });

  test("catches a Job that is still being created", async () => {
    const bench = new Bench({ metrics: [jobMetric()] });
    await bench.pass();
    bench.terminate();
    await bench.finish();
    expect([bench.run.status?.phase, bench.jobs]).toEqual(["Inconclusive", []]);
  });

  test("catches a Job that the last owner never recorded", async () => {
    const bench = new Bench({ metrics: [jobMetric()] });
    await Promise.all([bench.woken(), bench.pass()]);
    bench.changeOwner();
    bench.terminate();
    await bench.finish();
    expect(bench.jobs).toEqual([]);
  });

  test("keeps the outcome of a Job that had already ended", async () => {
    const bench = await running();
    end(bench, "Failed");
    bench.terminate();
    await bench.pass();
    expect([bench.run.status?.phase, namesOf(bench)]).toEqual(["Failed", ["smoke.1"]]);
  });

  test("by a failed metric is not held up by a Job that cannot be deleted", async () => {
    const bench = await running({ metrics: [jobMetric(), jobMetric({ name: "load" })] });
    end(bench, "Failed");
    bench.api.failOnce(/^DELETE/, () => refusal(500, "InternalError"));
    await bench.finish();
    expect(bench.run.status?.phase).toBe("Failed");
  });

  test("deletes no Job but the run's own, whatever the status names", async () => {
    const bench = await running();
    bench.api.apply(Job, { namespace: "bank", name: "payroll" }, {});
    const measurements = [{ phase: "Running", metadata: { "job-name": "payroll", "job-namespace": "bank" } }];
    bench.api.apply(AnalysisRun, bench.ref, {
      status: { metricResults: [{ ...bench.result, measurements }] },
    });
    bench.terminate();
    await bench.finish();
    expect(bench.api.list(Job, "bank")).toHaveLength(1);
  });
});

test("adopts the Job of a measurement that the last owner never recorded", async () => {
  const bench = new Bench({ metrics: [jobMetric()] });
  await Promise.all([bench.woken(), bench.pass()]);
  bench.changeOwner();
  expect(namesOf(await launch(bench))).toEqual(["smoke.1"]);
});

test("gives a Job each to two metrics whose names are cut alike", async () => {
  const metrics = ["read", "write"].map((kind) => jobMetric({ name: `checkout-service-smokes-${kind}` }));
  const bench = await running({ metrics });
  expect(namesOf(bench)).toEqual(["checkout-service-smokes.1", expect.stringMatching(/^[\da-f]{24}\.1$/)]);
});

test("believes that a Job is gone only when the API server says so", async () => {
  const bench = await running();
  const cached = jest.spyOn(bench.cluster, "get");
  cached.mockResolvedValueOnce(bench.run).mockResolvedValueOnce(undefined);
  await bench.pass();
  bench.api.failOnce(/^GET .*jobs/, () => refusal(503, "ServiceUnavailable"));
  await bench.pass();
  expect(bench.result?.error).toBeUndefined();

  bench.api.remove(Job, bench.jobs[0]!.metadata);
  await bench.pass();
  expect(bench.result?.measurements).toMatchObject([
    { phase: "Error", message: `jobs.batch "${uid}.smoke.1" not found` },
  ]);
});

test("a Job that the API server refuses is an Error", async () => {
  const bench = new Bench({ metrics: [jobMetric({ consecutiveErrorLimit: 0 })] });
  bench.api.failOnce(/^POST/, () => refusal(422, "Invalid", "spec.template: Required value"));
  await bench.finish();
  expect(bench.result).toMatchObject({ phase: "Error", message: "spec.template: Required value" });
});

test("retention deletes a metric's old Jobs, and spares another metric's", async () => {
  const bench = await running({
    metrics: [jobMetric({ name: "load" }), jobMetric({ interval: "5s" })],
    measurementRetention: [{ metricName: ".*", limit: 1 }],
  });
  end(bench, "Complete");
  await bench.pass();
  bench.now += 5000;
  expect(namesOf(await launch(bench))).toEqual(["load.1", "smoke.2"]);
});

test("puts Jobs in the namespace that the operator chose, without an owner", async () => {
  jest.replaceProperty(process, "env", { ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE: "probes" });
  const bench = await running();
  expect(bench.api.list(Job, "probes").map(({ metadata }) => metadata.ownerReferences)).toEqual([undefined]);
});

test("names what it cannot do: Jobs in another cluster", async () => {
  jest.replaceProperty(process, "env", { ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG: "in-cluster" });
  const bench = new Bench({ metrics: [jobMetric()] });
  await bench.finish();
  expect(bench.result?.message).toMatch(/^ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG is not supported/);
});

test("a measurement in flight that no provider can resume is an Error", async () => {
  const bench = await running();
  const metrics = [metric({ name: "smoke", provider: { kayenta: {} } })];
  bench.api.apply(AnalysisRun, bench.ref, { spec: { metrics } });
  await bench.pass();
  expect(bench.result?.measurements).toMatchObject([{ phase: "Error" }]);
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
    const bench = new Bench({ metrics: [{ name: "smoke", provider }], args });
    bench.api.apply(Secret, { namespace: "shop", name: "api" }, { data: { token: btoa("hunter2") } });
    return bench;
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
    const bench = using({ containers: [{ name: "test", workingDir: "/{{args.token}}" }] });
    while (bench.result?.measurements === undefined) {
      const woken = bench.woken();
      await bench.pass();
      if (bench.result?.measurements === undefined) await woken;
    }
    expect(bench.result.measurements).toMatchObject([
      { phase: "Error", message: expect.stringContaining('the arg "token" is from a Secret') },
    ]);
    expect(bench.jobs).toEqual([]);
  });
});
