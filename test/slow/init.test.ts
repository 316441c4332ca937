// What `slipway init` prints is applied as it is, with the default durations.
import { expect, test } from "@jest/globals";
import {
  Deployment,
  EndpointSlice,
  HorizontalPodAutoscaler,
  POD_HASH_LABEL,
  Rollout,
  Service,
} from "@slipway/resources";
import {
  App,
  describeWithCorpus,
  describeWithSandbox,
  eventually,
  shared,
  slipway,
} from "../support/index.ts";
import {
  budget,
  deployment,
  hpa,
  httpRoute,
  ingress,
  service,
  virtualService,
} from "../support/plain-apps.ts";

const RELEASE_MS = 240_000;
const TIMEOUT_MS = 600_000;

async function running(objects) {
  const app = new App(await shared.namespace());
  await app.ns.kubectl(
    ["apply", "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }),
  );
  await app.ns.expectToReach(Deployment, "web", { status: { availableReplicas: 4 } });
  return app;
}

/** Once Prometheus has seen enough of the pods for a backtest. */
function initialised({ ns }: App) {
  return eventually(async () => {
    const result = await ns.slipway("init", "deployment/web");
    expect(result).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("The backtest judged 1 of today's 4 pods"),
    });
    return result;
  });
}

function release({ ns }: App, version: string, annotations = {}) {
  const patch = {
    spec: {
      template: {
        metadata: { annotations },
        spec: { containers: [{ name: "web", image: `web:${version}` }] },
      },
    },
  };
  return ns.kubectl(["patch", "deployment", "web", "--patch", JSON.stringify(patch)]);
}

/** The fewest ready pods that the Service `web` had, by every version of its EndpointSlices. */
function fewestServing(slices) {
  const latest = new Map();
  const counts = slices
    .filter(({ metadata }) => metadata.labels["kubernetes.io/service-name"] === "web")
    .map(({ metadata, endpoints }) => {
      latest.set(metadata.name, (endpoints ?? []).filter(({ conditions }) => conditions.ready).length);
      return [...latest.values()].reduce((sum, count) => sum + count);
    });
  return Math.min(...counts);
}

async function promotesGoodAndRollsBackBad(objects, regression, cause) {
  const app = await running(objects);
  const { ns } = app;
  const { stdout } = await initialised(app);
  const lint = await slipway(["lint", "--cluster", "-n", ns.name, "-"], { env: shared.env, input: stdout });
  expect(lint).toMatchObject({ code: 0, stdout: "2 objects checked: 0 faults, 0 warnings.\n" });
  expect(await ns.list(Rollout)).toEqual([]);

  const stopRecording = await app.record(EndpointSlice);
  await ns.kubectl(["apply", "-f", "-"], stdout);
  const first = await app.expectStatus({ phase: "Healthy" });
  await ns.expectToReach(Deployment, "web", { spec: { replicas: 0 } });

  await release(app, "v2");
  const good = await app.expectStatus(
    { phase: "Healthy", stableRS: expect.not.stringMatching(first.stableRS) },
    RELEASE_MS,
  );
  expect(good.conditions.filter(({ type }) => type.startsWith("Waived"))).toEqual([]);

  await release(app, "v3", regression);
  await app.expectStatus(
    { phase: "Degraded", abort: true, stableRS: good.stableRS, message: expect.stringContaining(cause) },
    RELEASE_MS,
  );
  await app.expectStatus({ canary: { weights: { canary: { weight: 0 } } } });
  expect(fewestServing(await stopRecording())).toBeGreaterThanOrEqual(4);
  return app;
}

const ERRORS = { "slipway/sim-error-rate": "0.05" };

describeWithSandbox("slipway init", () => {
  test.concurrent(
    "an app with a plain Service, whose selector is given back when the Rollout goes",
    async () => {
      const { ns } = await promotesGoodAndRollsBackBad(
        [deployment(), service(), budget],
        ERRORS,
        "canary errors",
      );
      expect((await ns.get(Service, "web")).spec.selector).toEqual({
        app: "web",
        "shipper-traffic-status": "enabled",
      });

      await ns.delete(Rollout, "web");
      await ns.expectToReach(Deployment, "web", { status: { availableReplicas: 4 } });
      await eventually(async () =>
        expect((await ns.get(Service, "web")).spec.selector).toEqual({ app: "web" }),
      );
    },
    TIMEOUT_MS,
  );

  test.concurrent(
    "an app with an Ingress and an HPA",
    async () => {
      const slower = { "slipway/sim-latency": "60ms" };
      const { ns } = await promotesGoodAndRollsBackBad(
        [deployment(), service(), ingress("nginx"), hpa],
        slower,
        "canary slow requests",
      );
      await ns.expectToReach(HorizontalPodAutoscaler, "web", {
        spec: { scaleTargetRef: { kind: "Rollout" } },
        status: {
          conditions: expect.arrayContaining([
            expect.objectContaining({ type: "ScalingActive", status: "True" }),
          ]),
        },
      });
      expect((await ns.get(Service, "web")).spec.selector).toHaveProperty(POD_HASH_LABEL);
    },
    TIMEOUT_MS,
  );

  test.concurrent("beside Argo Rollouts, the Rollout gets Slipway's instance id", async () => {
    const { ns } = await running([
      deployment(),
      deployment({ replicas: 0 }, "argo-rollouts", { app: "argo" }),
    ]);
    await ns.kubectl(["create", "role", "argo", "--verb=patch", "--resource=rollouts/status"]);
    await ns.kubectl(["create", "rolebinding", "argo", "--role=argo", `--serviceaccount=${ns.name}:default`]);
    await eventually(async () =>
      expect((await ns.slipway("init", "web")).stdout).toContain(
        "argo-rollouts.argoproj.io/controller-instance-id: slipway",
      ),
    );
  });

  test.concurrent("a user who may not list autoscalers is refused, since one might be missed", async () => {
    const { ns } = await running([deployment()]);
    await ns.kubectl([
      "create",
      "role",
      "some",
      "--verb=list",
      "--resource=deployments,statefulsets,daemonsets,services,rollouts,analysistemplates",
    ]);
    await ns.kubectl(["create", "rolebinding", "some", "--role=some", "--user=dev"]);
    await eventually(async () =>
      expect(await ns.slipway("init", "web", "--as", "dev")).toMatchObject({
        code: 1,
        stdout: "",
        stderr: expect.stringContaining("horizontalpodautoscalers"),
      }),
    );
  });
});

describeWithCorpus("slipway init", () => {
  test.concurrent.each([
    ["an HTTPRoute", httpRoute(), "httproute"],
    ["a VirtualService", virtualService(), "virtualservice"],
  ])(
    "an app with %s",
    async (_name, route, kind) => {
      const { ns } = await promotesGoodAndRollsBackBad(
        [deployment(), service(), route],
        ERRORS,
        "canary errors",
      );
      expect(await ns.kubectl(["get", kind, "web", "-o", "jsonpath={.spec..weight}"])).toMatch(/^100( 0)?$/);
    },
    TIMEOUT_MS,
  );
});
