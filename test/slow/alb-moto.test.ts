// The traffic service asks moto, which imitates AWS, while the tests play the AWS Load Balancer Controller.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { AnalysisRun, AnalysisTemplate, Ingress, Pod, POD_HASH_LABEL, Rollout } from "@slipway/resources";
import { motoPython } from "@slipway/sandbox";
import { TargetGroupBinding } from "../../packages/routers/src/alb/switch.ts";
import { motoAlb } from "../../services/traffic/src/aws/testing/moto-alb.ts";
import { albCanary, albIngress, albWeightOf, expectAlbWeight } from "../support/gitops.ts";
import {
  App,
  describeWithSandbox,
  eventually,
  gate,
  launch,
  ownSandbox,
  rolloutManifest,
  without,
} from "../support/index.ts";
import { restartWith } from "../support/service-processes.ts";
import { expectCause } from "../support/why.ts";

const python = await motoPython().catch((error: unknown) => {
  if (process.env.CI) throw error;
});

describeWithSandbox(
  "an ALB in moto",
  () => {
    const sandbox = ownSandbox([
      "--crds",
      new URL("../support/alb-crds", import.meta.url).pathname,
      ...without("stages", "ibu"),
    ]);
    let moto, endpoint;

    beforeAll(async () => {
      moto = launch(python, ["-m", "moto.server", "--host", "127.0.0.1", "--port", "0"], {
        env: { AWS_EC2_METADATA_DISABLED: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false" },
      });
      endpoint = await eventually(() => /http:\/\/127\.0\.0\.1:\d+/.exec(moto.output.stderr)![0]);
      await restartWith(sandbox, "traffic", {
        SLIPWAY_AWS_VERIFY_TARGET_GROUP: "true",
        AWS_ENDPOINT_URL: endpoint,
        AWS_REGION: "us-east-1",
        AWS_ACCESS_KEY_ID: "test",
        AWS_SECRET_ACCESS_KEY: "test",
        AWS_CONFIG_FILE: "/nonexistent",
        AWS_SHARED_CREDENTIALS_FILE: "/nonexistent",
      });
    });
    afterAll(() => moto.child.kill());

    async function addresses(app, version) {
      const pods = await app.ns.list(Pod, `${POD_HASH_LABEL}=${await app.hash(version)}`);
      return pods.map(({ status }) => status.podIP);
    }

    async function deployBehind(app, strategy, hostname) {
      await app.ns.create(Ingress, albIngress());
      await app.ns.patch(
        Ingress,
        "site",
        { status: { loadBalancer: { ingress: [{ hostname }] } } },
        "status",
      );
      await app.ns.create(Rollout, rolloutManifest(strategy, { replicas: 2 }));
      await app.expectStatus({ phase: "Healthy" });
    }

    test.concurrent(
      "weight waits for targets, pods wait for weights, and a run reads status.alb",
      async () => {
        const args = [
          { name: "group", valueFrom: { fieldRef: { fieldPath: "status.alb.canaryTargetGroup.name" } } },
        ];
        const strategy = {
          canary: {
            ...albCanary({ setWeight: 100 }, { analysis: { ...gate, args } }).canary,
            dynamicStableScale: true,
          },
        };
        const app = await App.prepare(sandbox, strategy);
        const { ns } = app;
        await ns.patch(AnalysisTemplate, "gate", { spec: { args: [{ name: "group" }] } });
        const alb = await motoAlb(endpoint, ns.name, ["stable", "canary"]);
        await deployBehind(app, strategy, alb.hostname);
        await app.expectStatus({
          canary: { weights: { verified: true } },
          alb: {
            ingress: "site",
            loadBalancer: { arn: alb.arn },
            stableTargetGroup: { arn: alb.groups.stable },
          },
        });
        const waitsFor = (cause) => expectCause(ns, "Rollout/web", "Rollout Route Ingress", cause);

        await app.release("v2");
        await waitsFor(/Service "canary" has registered 0 of 2 pods/);
        expect(albWeightOf(await ns.get(Ingress, "site"))).toBe(0);
        await alb.register("canary", await addresses(app, "v2"));
        await waitsFor(/still has other weights/);
        expect(albWeightOf(await ns.get(Ingress, "site"))).toBe(100);
        await app.expectSizes({ v1: 2, v2: 2 });
        await alb.weigh({ canary: 100 });
        await app.expectSizes({ v1: 0, v2: 2 });
        await eventually(async () =>
          expect(await ns.list(AnalysisRun)).toMatchObject([
            { spec: { args: [{ value: `${ns.name}-canary` }] } },
          ]),
        );

        app.health = "good";
        await app.expectStatus({ stableRS: await app.hash("v2") });
        await ns.expectToReach(Ingress, "site", {
          metadata: { annotations: { "slipway/load-balancer-waits": expect.stringContaining("targets") } },
        });
        expect(albWeightOf(await ns.get(Ingress, "site"))).toBe(100);
        await alb.register("stable", await addresses(app, "v2"));
        await expectAlbWeight(ns, 0);
        await alb.weigh({ stable: 100 });
        await app.expectStatus({ phase: "Healthy", canary: { weights: { verified: true } } });
      },
    );

    test.concurrent("an Ingress that names another tenant's load balancer learns nothing of it", async () => {
      const strategy = albCanary({ setWeight: 50 });
      const app = await App.prepare(sandbox, strategy);
      await deployBehind(app, strategy, (await motoAlb(endpoint, "other", ["stable", "canary"])).hostname);
      await app.release("v2");
      await expectCause(app.ns, "Rollout/web", "Rollout Route Ingress", /AWS has no load balancer/);
      expect((await app.status()).albs).toEqual([{ ingress: "site" }]);
    });

    test.concurrent("a blue-green Rollout is promoted once its new pods have registered", async () => {
      const app = await App.deploy(
        sandbox,
        { blueGreen: { activeService: "active", scaleDownDelaySeconds: 0 } },
        { replicas: 2 },
      );
      const alb = await motoAlb(endpoint, app.ns.name, ["active"]);
      const spec = {
        targetGroupARN: alb.groups.active,
        targetType: "ip",
        serviceRef: { name: "active", port: 80 },
      };
      await app.ns.create(TargetGroupBinding, { metadata: { name: "active" }, spec });
      await app.release("v2");
      await expectCause(app.ns, "Rollout/web", "Rollout Route Service", /has registered 0 of 2 pods/);
      await app.expectSizes({ v1: 2, v2: 2 });
      await alb.register("active", await addresses(app, "v2"));
      await app.expectSizes({ v1: 0, v2: 2 });
    });

    test("without AWS, each header route waits its turn, which is not taken for an overwrite", async () => {
      await restartWith(sandbox, "traffic", { SLIPWAY_ALB_SETTLE_SECONDS: "1" });
      const names = ["a", "b", "c"];
      const routes = names.map((name) => ({
        setHeaderRoute: { name, match: [{ headerName: name, headerValue: { exact: "1" } }] },
      }));
      const strategy = albCanary({ setWeight: 50 }, ...routes, { pause: {} });
      strategy.canary.trafficRouting.managedRoutes = names.map((name) => ({ name }));
      const app = await App.prepare(sandbox, strategy);
      await deployBehind(app, strategy, "unused.example");
      const recorded = await app.record(Ingress);
      await app.release("v2");
      await app.expectStatus({ phase: "Paused", canary: { weights: { verified: true } } });
      const waits = (await recorded()).map(
        ({ metadata }) => metadata.annotations["slipway/load-balancer-waits"],
      );
      expect(waits.filter((wait) => wait?.includes("targets"))).toHaveLength(4);
      expect((await app.ns.events("web")).map(({ reason }) => reason)).not.toContain("RouteOverwritten");
    });
  },
  process.env.TEST_SKIP_REASON ?? (python ? undefined : "moto could not be installed"),
);
