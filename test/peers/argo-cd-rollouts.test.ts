// Rollouts that the real Argo CD deploys, with the settings that the docs give.
import { expect, test } from "@jest/globals";
import { apiVersionOf, Application, Ingress, POD_HASH_LABEL, Rollout, Service } from "@slipway/resources";
import { HTTPRoute } from "../../packages/routers/src/gateway-api/kinds.ts";
import { GATEWAY_API_PLUGIN } from "../../packages/routers/src/gateway-api/settings.ts";
import { DestinationRule, VirtualService } from "../../packages/routers/src/istio/kinds.ts";
import { TraefikService } from "../../packages/routers/src/traefik/kinds.ts";
import { adviceIn, albIngress, albWeightOf, rolloutInGit, UNCANONICAL } from "../support/gitops.ts";
import { App, inCorpus, describeWithCorpus, eventually, ownSandbox } from "../support/index.ts";
import { expectCause } from "../support/why.ts";
import { ARGO_CD, runArgoCd, yamlOf } from "./support/argo-cd.ts";
import { describeWithPeers } from "./support/peers.ts";

const [RESPECT, SERVER_SIDE] = ["RespectIgnoreDifferences=true", "ServerSideApply=true"];
const withOptions = (...syncOptions: string[]) => ({ syncPolicy: { syncOptions } });

const manifest = (kind, name: string, spec: object, annotations?: object) => ({
  apiVersion: apiVersionOf(kind),
  kind: kind.kind,
  metadata: { name, annotations },
  spec,
});
const services = (annotations?: object) =>
  ["web-stable", "web-canary"].map((name) =>
    manifest(Service, name, { selector: { app: "web" }, ports: [{ port: 80 }] }, annotations),
  );
const pausing = (more = {}, ...steps: object[]) => ({
  canary: {
    stableService: "web-stable",
    canaryService: "web-canary",
    steps: [{ setWeight: 30 }, ...steps, { pause: {} }],
    ...more,
  },
});

describeWithPeers("under Argo CD", [...ARGO_CD], () => {
  const sandbox = ownSandbox(process.env.SLIPWAY_CORPUS ? ["--crds", inCorpus("routers")] : []);
  const argoCd = runArgoCd(sandbox);

  /** An Application with self-heal on, whose Rollout is healthy. */
  async function deploy(manifests: object[], { syncPolicy = {}, ...spec } = {}) {
    const app = new App(await sandbox.namespace());
    const { name } = app.ns;
    const repository = await argoCd.createRepository({ "all.yaml": yamlOf(...manifests) });
    await argoCd.createApplication(name, repository, app.ns, {
      spec: { ...spec, syncPolicy: { automated: { selfHeal: true }, ...syncPolicy } },
    });
    await app.expectStatus({ phase: "Healthy" });

    return Object.assign(app, {
      async commit(...next: object[]) {
        const revision = await repository.commit({ "all.yaml": yamlOf(...next) });
        await argoCd.refresh(name);
        const operationState = { phase: "Succeeded", syncResult: { revision } };
        await argoCd.ns.expectToReach(Application, name, { status: { operationState } });
      },
      /** Self-heal has had no more than this to do, and has nothing to do now. */
      async expectNoLoop(heals = 0) {
        await eventually(async () => expect((await argoCd.refresh(name)).status.sync.status).toBe("Synced"));
        const { status } = await argoCd.refresh(name);
        expect(status.operationState.operation.sync.autoHealAttemptsCount ?? 0).toBeLessThanOrEqual(heals);
        expect(await app.status()).not.toMatchObject({ message: expect.stringContaining("overwriting") });
      },
    });
  }

  const expectImage = ({ ns }: App, image: string) =>
    ns.expectToReach(Rollout, "web", { spec: { template: { spec: { containers: [{ image }] } } } });

  test.concurrent.each<[string, string[]]>([
    ...Object.keys(UNCANONICAL).map((name): [string, string[]] => [name, [RESPECT]]),
    ["no resources", [RESPECT, SERVER_SIDE]],
    ["a gRPC probe with no service", [RESPECT, SERVER_SIDE]],
  ])("the image of a container with %s changes under %j", async (name, options) => {
    const [container] = UNCANONICAL[name];
    const app = await deploy([rolloutInGit("v1", { container })], withOptions(...options));
    for (const version of ["v2", "v3"]) {
      await app.commit(rolloutInGit(version, { container }));
      await expectImage(app, `web:${version}`);
      await app.expectStatus({ phase: "Healthy" });
    }
    // A client-side apply drops the probe's null, and Argo CD may compare before Slipway has put it back.
    await app.expectNoLoop(Number(name.includes("gRPC") && !options.includes(SERVER_SIDE)));
    await app.expectSizes({ v1: 0, v2: 0, v3: 1 });
  });

  test.concurrent("every list of a pod changes, also when the option is added later", async () => {
    const inGit = (version: string, replicas = 1) => {
      const pod = {
        initContainers: [{ name: "init", image: `init:${version}` }],
        volumes: [{ name: version, emptyDir: { sizeLimit: "1024Mi" } }],
        tolerations: [{ key: version, value: "" }],
      };
      return rolloutInGit(version, { pod, spec: { replicas } });
    };
    const app = await deploy([inGit("v1")]);
    await app.commit(inGit("v1", 2));
    await app.expectStatus({ phase: "Healthy", replicas: 2 });
    await argoCd.ns.patch(Application, app.ns.name, { spec: withOptions(RESPECT) });
    await app.commit(inGit("v2"));
    expect((await expectImage(app, "web:v2")).spec.template.spec).toMatchObject({
      initContainers: [{ image: "init:v2" }],
      volumes: [{ name: "v2" }],
      tolerations: [{ key: "v2" }],
    });
    await app.expectNoLoop();
  });

  const forServices = adviceIn("guides/argo-cd");
  const OPT_OUT = { "argocd.argoproj.io/sync-options": "ServerSideApply=false" };

  test.concurrent.each([
    ["RespectIgnoreDifferences", forServices, {}],
    ["an annotation", { ...forServices, ...withOptions(SERVER_SIDE) }, OPT_OUT],
  ])(
    "with %s, a server-side apply leaves the stable Service on the stable pods",
    async (_name, spec, annotations) => {
      const app = await deploy([rolloutInGit("v1", pausing()), ...services(annotations)], spec);
      await app.expectSelectors({ "web-stable": "v1" });
      const recorded = await app.record(Service);
      await app.commit(rolloutInGit("v2", pausing()), ...services(annotations));
      await app.expectStatus({ phase: "Paused" });
      await app.commit(rolloutInGit("v2", pausing()), ...services({ ...annotations, team: "shop" }));
      await app.expectNoLoop();

      const stable = (await recorded()).filter(({ metadata }) => metadata.name === "web-stable");
      expect(stable.at(-1).metadata.annotations.team).toBe("shop");
      expect(new Set(stable.map((each) => each.spec.selector[POD_HASH_LABEL]))).toEqual(
        new Set([await app.hash("v1")]),
      );
      expect((await app.ns.slipway("lint", "--cluster")).stdout).toContain("0 warnings");
    },
  );

  test.concurrent("without that, lint and `why` give the setting, which ends the loop", async () => {
    const app = await deploy([rolloutInGit("v1", pausing()), ...services()], withOptions(SERVER_SIDE));
    const setting = /add .*\/spec\/selector\/rollouts-pod-template-hash.*RespectIgnoreDifferences=true/;
    expect((await app.ns.slipway("lint", "--cluster")).stdout).toMatch(setting);
    await expectCause(app.ns, "Rollout/web", "Rollout", setting);
    await app.expectStatus({
      message: expect.stringContaining('argocd-controller keeps overwriting Service "web-'),
    });

    await argoCd.ns.patch(Application, app.ns.name, { spec: forServices });
    await expectCause(app.ns, "Rollout/web", "Rollout", /is healthy, with no update under way\.$/);
    await argoCd.ns.expectToReach(Application, app.ns.name, { status: { sync: { status: "Synced" } } });
  });

  test.concurrent("a command that self-heal would revert is refused, and others are not", async () => {
    const app = await deploy([rolloutInGit("v1")]);
    await app.commit(rolloutInGit("v2", { spec: { restartAt: "2020-01-01T00:00:00Z" } }));
    await app.expectStatus({ phase: "Healthy", stableRS: await eventually(() => app.hash("v2")) });
    for (const command of ["undo web", "set image web web=web:v9", "restart web"])
      expect(await app.ns.slipway(...command.split(" "))).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/has self-heal on.*nothing was changed.* in git \(http/),
      });
    expect(await app.ns.slipway("pause", "web")).toMatchObject({ code: 0, stdout: "rollout/web: paused\n" });
    await app.expectNoLoop();

    expect((await app.ns.slipway("undo", "web", "--force")).stdout).toContain("may put this back");
    await expectImage(app, "web:v2");
  });

  describeWithCorpus("a route", () => {
    const header = {
      setHeaderRoute: { name: "qa", match: [{ headerName: "x-qa", headerValue: { exact: "1" } }] },
    };
    const managedRoutes = [{ name: "qa" }];
    const backends = (nameOf: (name: string) => object) => [
      { ...nameOf("web-stable"), weight: 100 },
      { ...nameOf("web-canary"), weight: 0 },
    ];
    const atPort = backends((name) => ({ name, port: 80 }));
    const subsets = ["web-stable", "web-canary"].map((name) => ({ name }));
    const destinationRule = { name: "web", stableSubsetName: "web-stable", canarySubsetName: "web-canary" };

    /** `spec` takes a setting that git changes. `read` returns that setting and the canary's weight. */
    const ROUTERS = {
      istio: {
        kind: VirtualService,
        routing: {
          managedRoutes,
          istio: { virtualService: { name: "web", routes: ["main"] }, destinationRule },
        },
        spec: (timeout: string) => ({
          hosts: ["web"],
          http: [
            { name: "main", timeout, route: backends((host) => ({ destination: { host, subset: host } })) },
          ],
        }),
        others: [manifest(DestinationRule, "web", { host: "web", subsets })],
        read: ({ spec }) => [spec.http.at(-1).timeout, spec.http.at(-1).route[1].weight],
      },
      "gateway-api": {
        kind: HTTPRoute,
        routing: { managedRoutes, plugins: { [GATEWAY_API_PLUGIN]: { httpRoute: "web" } } },
        spec: (request: string) => ({ rules: [{ timeouts: { request }, backendRefs: atPort }] }),
        read({ spec }) {
          const { timeouts, backendRefs } = spec.rules.find(({ name }) => name === undefined);
          return [timeouts.request, backendRefs[1].weight];
        },
      },
      traefik: {
        kind: TraefikService,
        routing: { traefik: { weightedTraefikServiceName: "web" } },
        spec: (flushInterval: string) => ({
          weighted: { services: atPort.map((each) => ({ ...each, responseForwarding: { flushInterval } })) },
        }),
        read: ({ spec: { weighted } }) => [
          weighted.services[1].responseForwarding.flushInterval,
          weighted.services[1].weight,
        ],
      },
      alb: {
        kind: Ingress,
        name: "site",
        routing: { managedRoutes, alb: { ingress: "site", rootService: "web", servicePort: 80 } },
        spec: (host: string) => ({ rules: [{ ...albIngress("web").spec.rules[0], host }] }),
        read: (ingress) => [
          ingress.spec.rules[0].host,
          albWeightOf(ingress, "alb.ingress.kubernetes.io/actions.web"),
        ],
      },
    };

    test.concurrent.each(Object.keys(ROUTERS))(
      "of %s takes changes from git, and keeps its weights",
      async (page) => {
        const { kind, name = "web", routing, spec, others = [], read } = ROUTERS[page];
        const strategy = pausing({ trafficRouting: routing }, ...(routing.managedRoutes ? [header] : []));
        const inGit = (version: string, setting: string) => [
          rolloutInGit(version, strategy),
          manifest(kind, name, spec(setting)),
          ...services(),
          ...others,
        ];
        const app = await deploy(inGit("v1", "1s"), adviceIn(`reference/routers/${page}`));
        const expectRoute = (...wanted: unknown[]) =>
          eventually(async () => expect(read(await app.ns.get(kind, name))).toEqual(wanted));

        await app.commit(...inGit("v2", "2s"));
        await app.expectStatus({ phase: "Paused" });
        await expectRoute("2s", 30);
        await app.commit(...inGit("v2", "3s"));
        await expectRoute("3s", 30);

        const recorded = await app.record(kind);
        await argoCd.sync(app.ns.name);
        expect((await recorded()).map(read)).toEqual([["3s", 30]]);
        await app.expectNoLoop();
      },
    );

    test.concurrent.each(["istio", "gateway-api", "alb"])(
      "of %s keeps a weighted Experiment and the managed routes under self-heal",
      async (page) => {
        const { kind, name = "web", routing, spec, others = [] } = ROUTERS[page];
        const mirror = { setMirrorRoute: { name: "qa", match: [{ method: { exact: "GET" } }] } };
        const experiment = { templates: [{ name: "trial", specRef: "canary", weight: 10 }] };
        const inGit = (version: string) => [
          rolloutInGit(version, {
            ...pausing({ trafficRouting: routing }, page === "istio" ? mirror : header, { experiment }),
            container: { ports: [{ containerPort: 80 }] },
          }),
          manifest(kind, name, spec("1s")),
          ...services(),
          ...others,
        ];
        const app = await deploy(inGit("v1"), adviceIn(`reference/routers/${page}`));
        await app.commit(...inGit("v2"));
        for (const each of [kind, ...(page === "istio" ? [DestinationRule] : [])])
          await eventually(async () =>
            expect(JSON.stringify(await app.ns.get(each, name))).toContain("-trial"),
          );
        await app.expectNoLoop();
      },
    );

    test.concurrent("never changes under RespectIgnoreDifferences, which lint reports", async () => {
      const { kind, routing, spec, others, read } = ROUTERS.istio;
      const inGit = (timeout: string) => [
        rolloutInGit("v1", pausing({ trafficRouting: routing })),
        manifest(kind, "web", spec(timeout)),
        ...services(),
        ...others,
      ];
      const app = await deploy(inGit("1s"), {
        ...adviceIn("reference/routers/istio"),
        ...withOptions(RESPECT),
      });
      await app.commit(...inGit("2s"));
      expect(read(await app.ns.get(kind, "web"))[0]).toBe("1s");
      expect((await app.ns.slipway("lint", "--cluster")).stdout).toContain("never applies a change");
    });
  });
});
