import { describe, expect, test } from "@jest/globals";
import { POD_HASH_LABEL } from "@slipway/resources";
import {
  analysis,
  blueGreen,
  canary,
  check,
  services,
} from "../../services/analysis/src/rollouts/testing/manifests.ts";
import { AlbWorld } from "../support/alb-world.ts";

const pause = { pause: {} };
const half = [{ setWeight: 50 }, pause];
const pingPong = {
  pingPong: { pingService: "ping", pongService: "pong" },
  stableService: undefined,
  canaryService: undefined,
};
const dynamic = { dynamicStableScale: true };
const header = {
  setHeaderRoute: { name: "qa", match: [{ headerName: "x-qa", headerValue: { exact: "yes" } }] },
};

/** No delay hides a scale-down that comes too early. */
const onAlb = (settings, alb = {}) =>
  canary({
    ...services,
    ...(!settings.dynamicStableScale && { scaleDownDelaySeconds: 0 }),
    abortScaleDownDelaySeconds: 1,
    trafficRouting: {
      alb: { ingress: "site", rootService: "root", servicePort: 80, ...alb },
      managedRoutes: [{ name: "qa" }],
    },
    ...settings,
  });

const SETTLING = { lags: { site: { rules: 10, targets: 10 } } };
/** Slower than the settle time, so that only AWS's answers can keep it safe. */
const VERIFYING = { hasAws: true, lags: { site: { rules: 25, targets: 25 } } };

const isPaused = ({ status }) => status.phase === "Paused";
const has = (sizes) => (world) =>
  Object.entries(sizes).every(([version, size]) => world.sizes()[version] === size);
const isDone = (world) =>
  has({ v1: 0, v2: 4 })(world) &&
  world.status.stableRS === world.hash("v2") &&
  world.status.canary?.weights?.verified !== false;
const isUndone = has({ v1: 4, v2: 0 });

async function paused(spec, options) {
  const world = await new AlbWorld(spec, options).deploy();
  return world.release("v2").until(isPaused);
}

const resume = (world) => world.resume().until(isDone);
const promoteFully = (world) => world.editStatus({ promoteFull: true }).until(isDone);
const abort = (world) => world.editStatus({ abort: true }).until(isUndone);

describe.each([
  ["by the settle time", SETTLING],
  ["verified through AWS", VERIFYING],
])("no request is lost, %s", (_mode, options) => {
  test.each([
    ["a promotion", { steps: half }, resume],
    ["a promotion with dynamicStableScale", { ...dynamic, steps: half }, resume],
    ["a promotion with ping-pong", { ...pingPong, steps: half }, resume],
    ["a full promotion", { steps: half }, promoteFully],
    ["a full promotion with ping-pong", { ...pingPong, steps: half }, promoteFully],
    ["a lowered weight", { ...dynamic, steps: [{ setWeight: 100 }, { setWeight: 25 }, pause] }, resume],
    ["an abort", { steps: half }, abort],
    ["an undo", { steps: half }, (world) => world.release("v1").until(isUndone)],
    ["a replaced canary", { steps: half }, (world) => world.release("v3").until(has({ v2: 0, v3: 2 }))],
    [
      "a header route that comes and goes",
      { steps: [{ setCanaryScale: { replicas: 1 } }, header, pause] },
      abort,
    ],
  ])("in %s", async (_name, settings, finish) => {
    const world = await finish(await paused(onAlb(settings), options));
    expect((await world.run(30)).losses).toEqual([]);
  });

  test("a blue-green Rollout keeps its old pods, and holds its analysis, until the new ones have registered", async () => {
    const spec = blueGreen({ scaleDownDelaySeconds: 0, postPromotionAnalysis: analysis });
    const world = await new AlbWorld(spec, options).deploy();
    const states = () => world.albs[0].targets("active").map(({ state }) => state);
    await world.release("v2").until(() => world.selected("active") === world.hash("v2"));
    expect(await world.why()).toContain("has pods that its load balancer may not use yet");
    await world.until(({ runs }) => runs.length > 0);
    expect(states()).toEqual(["healthy", "healthy"]);

    await world.finishRuns("Successful").until(has({ v1: 0 }));
    await world.release("v3").editStatus({ promoteFull: true }).tick();
    await world.editStatus({ promoteFull: true }).until(has({ v2: 0 }));
    expect(states()).toEqual(["healthy", "healthy"]);
  });
});

test("with no wait at all, the model does lose requests", async () => {
  const world = await resume(await paused(onAlb({ steps: half }), { ...SETTLING, settleSeconds: 0 }));
  expect((await world.run(30)).losses).toContain("stable has weight 100 and 0 targets");
});

test("an abort with dynamicStableScale gives stable's new pods the settle time", async () => {
  const world = await paused(onAlb({ ...dynamic, steps: [{ setWeight: 100 }, pause] }), SETTLING);
  await abort(await world.until(has({ v1: 0 })));
  expect(world.losses).toEqual([]);
});

test("an abort keeps the canary's pods while weights that AWS has not shown yet may still arrive", async () => {
  const spec = onAlb({ ...dynamic, steps: half });
  const world = await new AlbWorld(spec, { ...SETTLING, hasAws: true }).deploy();
  await abort(await world.release("v2").until(({ written }) => written.canary === 50));
  expect((await world.run(30)).losses).toEqual([]);
});

test("the slowest of several Ingresses is waited for, and each is in the status", async () => {
  const lags = { site: { rules: 0, targets: 0 }, slow: VERIFYING.lags.site };
  const spec = onAlb({ ...dynamic, steps: half }, { ingress: undefined, ingresses: ["site", "slow"] });
  const world = await resume(await paused(spec, { hasAws: true, lags }));
  expect(world.losses).toEqual([]);
  expect(world.status.albs.map(({ ingress, loadBalancer }) => [ingress, loadBalancer.fullName])).toEqual([
    ["site", "site/1"],
    ["slow", "slow/1"],
  ]);
});

test("an experiment's Service joins the rule at weight 0, and gets its weight once it has targets", async () => {
  const spec = onAlb({
    steps: [{ experiment: { templates: [{ name: "a", specRef: "canary", weight: 25 }] } }],
  });
  const world = await new AlbWorld(spec, VERIFYING).deploy();
  const containers = [{ name: "web", image: "web:v2", ports: [{ containerPort: 80 }] }];
  await world.edit({ template: { spec: { containers } } }).until(() => world.all("Experiment").length > 0);
  const labels = { [POD_HASH_LABEL]: "trial" };
  world.add("Service", { metadata: { name: "trial" }, spec: { selector: labels } });
  world.add("Pod", { metadata: { name: "trial", labels } });
  const templateStatuses = [
    { name: "a", serviceName: "trial", podTemplateHash: "trial", availableReplicas: 1 },
  ];
  await world
    .patch("Experiment", world.status.canary.currentExperiment, {
      status: { phase: "Running", templateStatuses },
    })
    .tick();
  expect(world.written).toEqual({ canary: 0, trial: 0, stable: 100 });
  await world.until(({ written }) => written.trial === 25);
  expect(world.albs[0].targets("trial")).toEqual([{ id: "trial", state: "healthy" }]);
});

test("beside Istio, the ALB uses ping and pong, and Istio the stable and canary Services", async () => {
  const spec = onAlb({ pingPong: pingPong.pingPong, steps: [{ setWeight: 25 }, pause] });
  spec.strategy.canary.trafficRouting.istio = { virtualService: { name: "mesh" } };
  const world = new AlbWorld(spec, SETTLING);
  const route = [
    { destination: { host: "stable" }, weight: 100 },
    { destination: { host: "canary" }, weight: 0 },
  ];
  world.add("VirtualService", { metadata: { name: "mesh" }, spec: { http: [{ route }] } });
  const both = () => [
    world.written,
    Object.fromEntries(
      world
        .get("VirtualService", "mesh")
        .spec.http[0].route.map(({ destination, weight = 0 }) => [destination.host, weight]),
    ),
  ];
  await (await world.deploy()).release("v2").until(isPaused);
  expect(both()).toEqual([
    { ping: 75, pong: 25 },
    { stable: 75, canary: 25 },
  ]);
  await resume(world);
  expect(both()).toEqual([
    { ping: 0, pong: 100 },
    { stable: 100, canary: 0 },
  ]);
  await world.release("v3").until(isPaused);
  expect(both()).toEqual([
    { ping: 25, pong: 75 },
    { stable: 75, canary: 25 },
  ]);
  expect(world.losses).toEqual([]);
});

test("a settled Rollout causes no write and no call to AWS, and leaves no wait behind", async () => {
  const world = await resume(await paused(onAlb({ steps: half }), VERIFYING));
  await world.run(10);
  const before = [world.writes.length, world.awsCalls];
  await world.run(60);
  expect([world.writes.length, world.awsCalls]).toEqual(before);
  expect(Object.keys(world.get("Ingress", "site").metadata.annotations)).not.toContain(
    "slipway/load-balancer-waits",
  );
});

test.each([
  ["stays in a rule at weight 0", {}, { canary: 0, stable: 100 }],
  ["leaves a sticky rule", { stickinessConfig: { enabled: true, durationSeconds: 60 } }, { stable: 100 }],
])("a canary that crashes loses its weight at once, and %s", async (_name, alb, weights) => {
  const world = await paused(onAlb({ ...dynamic, steps: half }, alb), VERIFYING);
  world.isWell = ({ metadata }) => metadata.labels[POD_HASH_LABEL] !== world.hash("v2");
  await world.tick();
  expect(world.written).toEqual(weights);
  Object.assign(await world.run(60), { isWell: () => true, losses: [] });
  await world.until(({ written }) => written.canary === 50);
  expect((await world.run(30)).losses).toEqual([]);
});

describe("while AWS is down", () => {
  async function down(settings) {
    return Object.assign(await paused(onAlb(settings), VERIFYING), { awsError: "Throttling" });
  }

  test("an update waits, and says why", async () => {
    const world = await (await down({ steps: half })).resume().run(120);
    expect(world.written).toEqual({ canary: 50, stable: 50 });
    expect(await world.why()).toContain("cannot ask AWS: Throttling");
    expect(world.status.alb.loadBalancer.name).toBe("site");
  });

  test("an abort takes the weight back at once, and the pods after the settle time", async () => {
    const world = await down({ steps: half });
    await world.editStatus({ abort: true }).tick();
    expect([world.written, world.sizes().v2]).toEqual([{ canary: 0, stable: 100 }, 2]);
    await world.until(isUndone);
  });

  test.each([
    ["an abort", abort, { canary: 0, stable: 100 }],
    ["an undo", (world) => world.release("v1").until(isUndone), { canary: 0, stable: 100 }],
    [
      "a full promotion",
      (world) =>
        world.editStatus({ promoteFull: true }).until(({ status }) => status.stableRS === world.hash("v2")),
      { canary: 100, stable: 0 },
    ],
  ])("%s with dynamicStableScale goes through", async (_name, finish, weights) => {
    expect((await finish(await down({ ...dynamic, steps: half }))).written).toEqual(weights);
  });
});

describe("status.alb", () => {
  const args = [
    { name: "group", valueFrom: { fieldRef: { fieldPath: "status.alb.canaryTargetGroup.name" } } },
  ];
  const step = { analysis: { ...analysis, args } };
  const experiment = {
    templates: [{ name: "a", specRef: "canary" }],
    analyses: [{ name: "a", templateName: "check", args }],
  };
  function reading(settings, options, state = {}) {
    const world = Object.assign(new AlbWorld(onAlb(settings), options), state);
    world.templates.namespaced.set("check", { spec: { ...check, args: [{ name: "group" }] } });
    return world.deploy();
  }

  test.each([
    ["a step's run", { steps: [step] }, "AnalysisRun"],
    ["a background run", { ...step, steps: [pause] }, "AnalysisRun"],
    ["an Experiment", { steps: [{ experiment }] }, "Experiment"],
  ])("%s that reads it starts once it is filled", async (_name, settings, kind) => {
    const world = await reading(settings, VERIFYING, { awsError: "Throttling" });
    await world.release("v2").run(30);
    expect([world.all(kind), world.condition("InvalidSpec"), world.status.currentStepIndex]).toEqual([
      [],
      undefined,
      0,
    ]);
    world.awsError = undefined;
    const [{ spec }] = (await world.run(5)).all(kind);
    expect(spec.args ?? spec.analyses[0].args).toEqual([{ name: "group", value: "site-canary" }]);
  });

  test("follows ping and pong", async () => {
    const world = await reading({ ...pingPong, steps: [step] }, VERIFYING);
    for (const version of ["v2", "v3"]) {
      await world.release(version).until(({ status }) => status.canary.currentStepAnalysisRunStatus);
      await world.finishRuns("Successful").until(({ status }) => status.stableRS === world.hash(version));
    }
    expect(world.runs.map(({ spec }) => spec.args[0].value)).toEqual(["site-pong", "site-ping"]);
  });

  test("an arg that reads it names the missing setting, if AWS is not asked", async () => {
    const world = await (await reading({ steps: [step] }, SETTLING)).release("v2").run(5);
    expect(world.status).toMatchObject({
      phase: "Degraded",
      message: expect.stringContaining("--aws-verify-target-group"),
    });
  });

  test("says nothing of a load balancer that serves another namespace", async () => {
    const world = await reading({ steps: half }, VERIFYING, { tagged: "other" });
    expect(world.status.albs).toEqual([{ ingress: "site" }]);
    const why = await world.why();
    world.albs[0].name = "elsewhere";
    expect([why, await world.why()]).toEqual([expect.stringContaining("AWS has no load balancer"), why]);
  });
});
