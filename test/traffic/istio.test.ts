import { expect, test } from "@jest/globals";
import {
  Experiment,
  INSTANCE_ID_LABEL,
  MANAGED_BY_ANNOTATION,
  Pod,
  POD_HASH_LABEL,
  ReplicaSet,
  Rollout,
  Service,
} from "@slipway/resources";
import { DestinationRule, VirtualService } from "../../packages/routers/src/istio/kinds.ts";
import { recordStates, writesOfIdlePasses } from "../support/recorded-states.ts";
import {
  App,
  describeWithCorpus,
  eventually,
  podTemplate,
  rolloutManifest,
  shared,
} from "../support/index.ts";

const NOT_READY = { "slipway/sim-ready": "false" };
const pause = { pause: {} };
const virtualService = { name: "web", routes: ["primary"] };
const destinationRule = { name: "web", stableSubsetName: "stable", canarySubsetName: "canary" };

const byHost = (steps, more = {}, routing = {}) => ({
  canary: {
    stableService: "stable",
    canaryService: "canary",
    trafficRouting: { istio: { virtualService }, ...routing },
    steps,
    ...more,
  },
});
const bySubset = (steps) => ({
  canary: { trafficRouting: { istio: { virtualService, destinationRule } }, steps },
});

const sides = (stable, canary) => [
  { destination: stable, weight: 100 },
  { destination: canary, weight: 0 },
];
const hosts = sides({ host: "stable" }, { host: "canary" });
const subsets = sides({ host: "web", subset: "stable" }, { host: "web", subset: "canary" });
const usersRoute = {
  name: "admin",
  match: [{ uri: { prefix: "/admin" } }],
  route: [{ destination: { host: "admin" } }],
};
const routing = (route, more = {}) => ({
  metadata: { name: "web" },
  spec: { hosts: ["web"], http: [usersRoute, { name: "primary", timeout: "5s", route }], ...more },
});
const rule = {
  metadata: { name: "web" },
  spec: {
    host: "web",
    subsets: [
      { name: "stable", labels: { app: "web" }, trafficPolicy: { loadBalancer: { simple: "RANDOM" } } },
      { name: "canary" },
      { name: "legacy", labels: { app: "old" } },
    ],
  },
};

async function deploy(strategy, manifest, spec = {}) {
  const app = await App.prepare(shared, strategy);
  await app.ns.create(VirtualService, manifest);
  if (strategy.canary.trafficRouting.istio.destinationRule) await app.ns.create(DestinationRule, rule);
  await app.ns.create(Rollout, rolloutManifest(strategy, spec));
  await app.expectStatus({ phase: "Healthy" });
  return app;
}

const primary = ({ spec }) => spec.http.find(({ name }) => name === "primary").route;
const weightsIn = (object) => primary(object).map(({ weight }) => weight);
const expectWeights = (ns, weights) =>
  eventually(async () => expect(weightsIn(await ns.get(VirtualService, "web"))).toEqual(weights));
const setOf = (state, hash) =>
  Object.values(state.ReplicaSet).find(({ metadata }) => metadata.labels[POD_HASH_LABEL] === hash);
const serving = (set) => Math.min(set?.spec.replicas ?? 0, set?.status.availableReplicas ?? 0);
const resume = (app) => app.editStatus({ pauseConditions: null });
const makeReady = (app, { metadata }) =>
  app.ns.patch(Pod, metadata.name, { metadata: { annotations: { "slipway/sim-ready": "true" } } });

describeWithCorpus("Istio", () => {
  test.concurrent(
    "weighs HTTP, TLS and TCP routes, adds and repairs managed ones, and leaves the rest",
    async () => {
      const steps = [
        { setWeight: 25 },
        { setHeaderRoute: { name: "qa", match: [{ headerName: "x-qa", headerValue: { prefix: "y" } }] } },
        { setMirrorRoute: { name: "shadow", percentage: 35, match: [{ path: { prefix: "/api" } }] } },
        pause,
      ];
      const manifest = routing(hosts, {
        tls: [{ match: [{ port: 443, sniHosts: ["web"] }], route: hosts }],
        tcp: [{ match: [{ port: 9000 }], route: hosts }],
      });
      const app = await deploy(
        byHost(steps, {}, { managedRoutes: [{ name: "shadow" }, { name: "qa" }] }),
        manifest,
      );
      expect((await app.ns.get(VirtualService, "web")).metadata.generation).toBe(1);

      await app.release("v2");
      await app.expectStatus({ phase: "Paused", currentStepIndex: 3 });
      const route = [
        { destination: { host: "stable" }, weight: 75 },
        { destination: { host: "canary" }, weight: 25 },
      ];
      const midway = {
        hosts: ["web"],
        http: [
          usersRoute,
          {
            name: "qa",
            match: [{ headers: { "x-qa": { prefix: "y" } } }],
            timeout: "5s",
            route: [{ destination: { host: "canary" }, weight: 100 }],
          },
          {
            name: "shadow",
            match: [{ uri: { prefix: "/api" } }],
            timeout: "5s",
            route,
            mirror: { host: "canary" },
            mirrorPercentage: { value: 35 },
          },
          { name: "primary", timeout: "5s", route },
        ],
        tls: [{ ...manifest.spec.tls[0], route }],
        tcp: [{ ...manifest.spec.tcp[0], route }],
      };
      const expectSpec = (spec) =>
        eventually(async () => expect((await app.ns.get(VirtualService, "web")).spec).toEqual(spec));
      await expectSpec(midway);
      expect(await writesOfIdlePasses(app)).toEqual([]);

      await app.ns.patch(VirtualService, "web", { spec: manifest.spec });
      await expectSpec(midway);

      await resume(app);
      await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
      await expectSpec(manifest.spec);
    },
  );

  test.concurrent("a new revision does not inherit the weight of the canary subset", async () => {
    const app = await deploy(bySubset([{ setWeight: 5 }, pause]), routing(subsets));
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    await expectWeights(app.ns, [95, 5]);

    const replay = await recordStates(app, VirtualService, DestinationRule, ReplicaSet);
    await app.release("v3", NOT_READY);
    await expectWeights(app.ns, [100, 0]);
    const [v3, pod] = await eventually(async () => {
      const hash = await app.hash("v3");
      const pods = await app.ns.list(Pod, `${POD_HASH_LABEL}=${hash}`);
      expect(pods).toHaveLength(1);
      return [hash, pods[0]];
    });
    await makeReady(app, pod);
    await expectWeights(app.ns, [95, 5]);
    await app.expectStatus({ phase: "Paused", currentPodHash: v3 });

    const seen = (await replay()).map((state) => {
      const [weights, { spec }] = [weightsIn(state.VirtualService.web), state.DestinationRule.web];
      const hashes = spec.subsets.slice(0, 2).map(({ labels }) => labels[POD_HASH_LABEL]);
      expect(hashes.filter((hash, side) => weights[side] > 0 && serving(setOf(state, hash)) === 0)).toEqual(
        [],
      );
      return `${weights[1]} to ${hashes[1] === v3 ? "v3" : "v2"}`;
    });
    expect([...new Set(seen)]).toEqual(["5 to v2", "0 to v2", "0 to v3", "5 to v3"]);

    await app.ns.delete(Rollout, "web");
    await eventually(async () => {
      const { metadata, spec } = await app.ns.get(DestinationRule, "web");
      expect([metadata.annotations, spec]).toEqual([undefined, rule.spec]);
    });
  });

  test.concurrent("an experiment has traffic only while all its pods serve", async () => {
    const templates = [
      { name: "a", specRef: "stable", weight: 25 },
      {
        name: "b",
        specRef: "canary",
        weight: 25,
        metadata: { labels: { slow: "yes" }, annotations: NOT_READY },
      },
    ];
    const template = (version) => ({
      ...podTemplate(version),
      spec: { containers: [{ name: "web", image: `web:${version}`, ports: [{ containerPort: 8080 }] }] },
    });
    const strategy = byHost([{ experiment: { templates, scaleDownDelaySeconds: 0 } }, pause]);
    const app = await deploy(strategy, routing(hosts), { template: template("v1") });
    const replay = await recordStates(app, VirtualService, ReplicaSet);
    await app.edit({ template: template("v2") });

    const name = await eventually(async () => {
      const [{ metadata, status }] = await app.ns.list(Experiment);
      expect(status.templateStatuses.map(({ availableReplicas }) => availableReplicas)).toEqual([1, 0]);
      return metadata.name;
    });
    await makeReady(
      app,
      await eventually(
        async () => (await app.ns.list(Pod, "slow=yes"))[0] ?? Promise.reject(new Error("no pod")),
      ),
    );
    await expectWeights(app.ns, [50, 0, 25, 25]);

    await app.ns.patch(Experiment, name, { spec: { terminate: true } });
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });
    for (const part of ["a", "b"])
      await app.ns.expectToReach(ReplicaSet, `${name}-${part}`, { status: { replicas: 0 } });
    const { metadata, spec } = await app.ns.get(VirtualService, "web");
    expect([metadata.annotations, spec]).toEqual([undefined, routing(hosts).spec]);

    const states = await replay();
    const added = states.flatMap((state) =>
      primary(state.VirtualService.web)
        .slice(2)
        .map(({ destination }) => serving(state.ReplicaSet[destination.host])),
    );
    expect(new Set(added)).toEqual(new Set([1]));
    expect([...new Set(states.map((state) => weightsIn(state.VirtualService.web).join()))]).toEqual([
      "100,0",
      "50,0,25,25",
    ]);
  });

  test.concurrent(
    "going back to a shrunken stable set returns traffic as fast as its pods come",
    async () => {
      const strategy = byHost([{ setWeight: 90 }, pause], { dynamicStableScale: true });
      const app = await App.prepare(shared, strategy);
      await app.ns.create(VirtualService, routing(hosts));
      await app.ns.create(
        Rollout,
        rolloutManifest(strategy, { replicas: 10, template: podTemplate("v1", NOT_READY) }),
      );
      const v1 = await eventually(() => app.hash("v1"));
      const readyOneMore = () =>
        eventually(async () => {
          const pods = await app.ns.list(Pod, `${POD_HASH_LABEL}=${v1}`);
          await makeReady(
            app,
            pods.find(({ metadata }) => metadata.annotations["slipway/sim-ready"] === "false"),
          );
        });
      for (let ready = 0; ready < 10; ready++) await readyOneMore();
      await app.expectStatus({ phase: "Healthy" });
      await app.release("v2", { "slipway/sim-ready": null });
      await app.expectStatus({ phase: "Paused" });
      await app.expectSizes({ v1: 1, v2: 9 });
      const v2 = await app.hash("v2");

      const replay = await recordStates(app, VirtualService, Service, ReplicaSet);
      await app.release("v1", NOT_READY);
      for (let ready = 2; ready <= 10; ready++) {
        await readyOneMore();
        await expectWeights(app.ns, [ready * 10, 100 - ready * 10]);
      }
      await app.expectStatus({ phase: "Healthy", stableRS: v1, currentStepIndex: 2 });
      await app.expectSizes({ v1: 10, v2: 0 });

      const seen = (await replay()).map((state) => ({
        weight: weightsIn(state.VirtualService.web)[1],
        selected: state.Service.canary.spec.selector[POD_HASH_LABEL],
        pods: [v1, v2].map((hash) => serving(setOf(state, hash))),
      }));
      expect([seen[0].weight, seen.at(-1).weight]).toEqual([90, 0]);
      expect(seen.filter(({ weight, pods }) => 100 - weight > 10 * pods[0])).toEqual([]);
      expect(seen.filter(({ weight }, index) => weight > seen[index - 1]?.weight)).toEqual([]);
      expect(
        seen.filter(({ weight, selected, pods }) => weight > 0 && (selected !== v2 || pods[1] === 0)),
      ).toEqual([]);
    },
  );

  test.concurrent("an abort that keeps the canary's pod switches its Service once", async () => {
    const steps = [{ setCanaryScale: { replicas: 1 } }, pause];
    const app = await deploy(byHost(steps, { abortScaleDownDelaySeconds: 0 }), routing(hosts));
    await app.release("v2");
    await app.expectStatus({ phase: "Paused" });
    await app.expectSelectors({ canary: "v2" });
    const [v1, v2] = [await app.hash("v1"), await app.hash("v2")];

    const stop = await app.record(Service);
    await app.editStatus({ abort: true });
    await app.expectStatus({
      phase: "Degraded",
      canary: { weights: { canary: { weight: 0, podTemplateHash: v1 } } },
    });
    expect(await writesOfIdlePasses(app)).toEqual([]);

    await app.expectSizes({ v1: 4, v2: 1 });
    await expectWeights(app.ns, [100, 0]);
    const canary = (await stop()).filter(({ metadata }) => metadata.name === "canary");
    expect(canary.map(({ spec }) => spec.selector[POD_HASH_LABEL])).toEqual([v2, v1]);
    await eventually(async () => {
      const switches = (await app.ns.events("web")).filter(({ message }) =>
        message.endsWith(`from '${v2}' to '${v1}'`),
      );
      expect(switches.map(({ reason, count = 1 }) => [reason, count])).toEqual([["SwitchService", 1]]);
    });
  });

  test.concurrent(
    "a VirtualService of another namespace is used only once it leads to the Rollout's Services",
    async () => {
      const other = await shared.namespace();
      const istio = { virtualService: { ...virtualService, name: `web.${other.name}` } };
      const strategy = byHost([{ setWeight: 50 }, pause], {}, { istio });
      const app = await App.prepare(shared, strategy);
      await app.ns.create(Rollout, rolloutManifest(strategy));
      const expectInvalid = (text) =>
        app.expectStatus({
          phase: "Degraded",
          conditions: expect.arrayContaining([
            expect.objectContaining({ type: "InvalidSpec", message: expect.stringContaining(text) }),
          ]),
        });
      await expectInvalid(`VirtualService "web" not found in namespace "${other.name}"`);
      await expectInvalid("istio.argoproj.io/primary-cluster is not supported");

      await other.create(VirtualService, routing(hosts));
      await expectInvalid('has no destination for the stable Service "stable"');

      const qualified = sides(
        ...["stable", "canary"].map((name) => ({ host: `${name}.${app.ns.name}.svc.cluster.local` })),
      );
      await other.patch(VirtualService, "web", routing(qualified));
      await app.expectStatus({ phase: "Healthy" });
      await app.release("v2");
      await expectWeights(other, [50, 50]);
    },
  );

  test.concurrent(
    "a DestinationRule is released when it is no longer named, unless another controller has its Rollout",
    async () => {
      const app = await deploy(bySubset([pause]), routing(subsets));
      const pinned = [{ labels: { [POD_HASH_LABEL]: await app.hash("v1") } }];
      await app.ns.expectToReach(DestinationRule, "web", { spec: { subsets: [...pinned, ...pinned, {}] } });
      const labels = { [INSTANCE_ID_LABEL]: "another" };
      await app.ns.create(Rollout, rolloutManifest({ canary: {} }, {}, { name: "theirs", labels }));
      const theirs = await app.ns.create(DestinationRule, {
        metadata: { name: "theirs", annotations: { [MANAGED_BY_ANNOTATION]: "theirs" } },
        spec: { host: "theirs", subsets: [{ name: "stable", labels: { [POD_HASH_LABEL]: "abc" } }] },
      });

      await app.edit({ strategy: { canary: { trafficRouting: null } } });
      await eventually(async () =>
        expect((await app.ns.get(DestinationRule, "web")).spec).toEqual(rule.spec),
      );
      expect(await app.ns.get(DestinationRule, "theirs")).toEqual(theirs);
    },
  );
});
