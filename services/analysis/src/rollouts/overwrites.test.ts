// A Rollout whose route something else overwrites, with the real driver.
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { Overwrites } from "./overwrites.ts";
import { DrivenWorld } from "./testing/driven-world.ts";
import { analysis, canary, routed } from "./testing/manifests.ts";

afterEach(() => void jest.restoreAllMocks());

/** Before every Route call, `rival` has overwritten one object. */
class ContestedWorld extends DrivenWorld {
  rival: { kind: string; manager: string } | undefined;
  /** The times at which the object was written. */
  repairs: number[] = [];

  route(wanted, { isRepeat, leave } = { isRepeat: false, leave: [] }) {
    if (this.rival === undefined) return super.route(wanted);
    if (leave.length > 0) return { services: [], isIncomplete: true };
    this.repairs.push(this.now);
    const overwrites = isRepeat ? [{ ...this.rival, namespace: "ns", name: "site" }] : [];
    return { ...super.route(wanted), overwrites };
  }

  async run(seconds: number) {
    for (let second = 0; second < seconds; second++) await this.wait(1).rest();
    return this;
  }
}

async function contested(rival = {}, settings = {}) {
  const steps = [{ setWeight: 25 }, { pause: { duration: 20 } }, { setWeight: 50 }, { pause: {} }];
  const world = ContestedWorld.healthy(canary({ ...routed, steps, ...settings }))
    .release("v2")
    .settle();
  jest.spyOn(Date, "now").mockImplementation(() => world.now);
  world.rival = { kind: "Ingress", manager: "rival", ...rival };
  return world.run(4);
}

async function waitsIn(world: ContestedWorld) {
  const { repairs } = await world.run(60);
  return [...new Set(repairs.slice(1).map((time, index) => (time - repairs[index]) / 1000))].filter(Boolean);
}

test("the step is held, and the status and one Event say by whom", async () => {
  const world = await (await contested()).run(60);
  const message = 'rival keeps overwriting Ingress "site"';
  expect(world.status).toMatchObject({ currentStepIndex: 1, message: `CanaryPauseStep; ${message}` });
  expect(world.events.filter(({ type }) => type === "Warning")).toEqual([
    { type: "Warning", reason: "RouteOverwritten", message },
  ]);
});

test.each([
  ["Ingress", [1, 2, 4, 8, 16]],
  ["Service", [1, 2, 4]],
])("the repairs of an overwritten %s back off", async (kind, waits) => {
  expect(await waitsIn(await contested({ kind }))).toEqual(waits);
});

test("the update goes on once the route is left alone", async () => {
  const world = await (await contested()).run(30);
  world.rival = undefined;
  while (world.condition("RouteOverwritten")) await world.run(1);
  expect((await world.run(19)).status.currentStepIndex).toBe(1);
  expect((await world.run(1)).status).toMatchObject({ currentStepIndex: 3, message: "CanaryPauseStep" });
});

describe.each([
  ["AnalysisRun", { analysis }],
  ["Experiment", { experiment: { duration: "1m", templates: [{ name: "new", specRef: "canary" }] } }],
])("an %s that ran at the wrong weight", (kind, gate) => {
  const atGate = () => contested({}, { steps: [{ setWeight: 25 }, gate, { pause: {} }] });
  const end = (world, phase) =>
    world.patch(kind, world.all(kind).at(-1).metadata.name, { status: { phase } });

  test.each(["Running", "Successful"])("is repeated if it is %s", async (phase) => {
    const world = await end(await atGate(), phase).run(5);
    world.rival = undefined;
    await world.run(30);
    expect([world.status.currentStepIndex, world.status.phase]).toEqual([1, "Progressing"]);
    expect(world.all(kind)).toHaveLength(2);
    expect((await end(world, "Successful").run(1)).status.currentStepIndex).toBe(2);
  });

  test("aborts the update if it fails just as the hold ends", async () => {
    const world = await atGate();
    world.rival = undefined;
    expect((await end(world.wait(60), "Failed").run(1)).status.abort).toBe(true);
  });
});

test("an abort is routed at once and repaired without a wait, until the aborted pods are gone", async () => {
  const world = await (await contested()).run(20);
  world.patch("Rollout", "web", { status: { abort: true } });
  await world.reconcile();
  expect(world.weights.canary).toBe(0);

  world.repairs = [];
  await world.run(29);
  expect(new Set(world.repairs).size).toBe(29);
  await world.run(3);
  expect(world.sizes()).toEqual({ v1: 4, v2: 0 });
  world.repairs = [];
  expect(await waitsIn(world)).toEqual([16]);
});

test("a full promotion is not held", async () => {
  const world = await contested();
  world.patch("Rollout", "web", { status: { promoteFull: true } });
  await world.run(60);
  expect(world.status.stableRS).toBe(world.status.currentPodHash);
});

test("a rollback within the window is not held", async () => {
  const world = ContestedWorld.healthy({
    ...canary({ ...routed, steps: [] }),
    rollbackWindow: { revisions: 3 },
  });
  const first = world.status.stableRS;
  world.release("v2").settle();
  jest.spyOn(Date, "now").mockImplementation(() => world.now);
  world.rival = { kind: "Ingress", manager: "rival" };
  await world.run(40);
  expect(world.condition("RouteOverwritten")).toBeDefined();
  await world.release("v1").run(40);
  expect(world.status.stableRS).toBe(first);
});

test.each([
  ["a person's applies", "kubectl-client-side-apply", 20, false],
  ["a script's", "kubectl-patch", 2, true],
  ["a slow controller's", "kustomize-controller", 60, true],
])("%s make a contest or not", (_name, manager, seconds, isContest) => {
  const overwrites = new Overwrites();
  const overwrite = { kind: "Ingress", namespace: "ns", name: "site", manager };
  for (const count of [0, 1, 2])
    overwrites.afterCall("ns/web", { services: [] }, { spec: {} }, [overwrite], count * seconds * 1000);
  expect(overwrites.contestOf("ns/web", 2 * seconds * 1000) !== undefined).toBe(isContest);
});

test("a difference is an overwrite only once that very route has been applied", () => {
  const overwrites = new Overwrites();
  const [wanted, rollout] = [{ services: [] }, { spec: canary(routed) }];
  const isRepeat = (subject = rollout) => overwrites.beforeCall("ns/web", wanted, subject, 0).isRepeat;
  expect([isRepeat(), isRepeat()]).toEqual([false, false]);
  overwrites.afterCall("ns/web", wanted, rollout, [], 0);
  expect(isRepeat()).toBe(true);
  expect(isRepeat({ spec: canary({ trafficRouting: { smi: { rootService: "other" } } }) })).toBe(false);
});

test("Argo CD's users are told the setting", async () => {
  const world = await contested({ kind: "Service", manager: "argocd-controller" });
  expect(world.status.message).toContain("RespectIgnoreDifferences=true");
});
