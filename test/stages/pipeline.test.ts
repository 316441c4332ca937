import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  AnalysisRun,
  Application,
  Freight,
  KubeEvent,
  Promotion,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { BAD, deployedAs, FIRST, GOOD, STAGES } from "../../packages/sandbox/src/demo/pipeline/manifests.ts";
import { observe, outcomeOf, serves } from "../../packages/sandbox/src/demo/pipeline/snapshot.ts";
import { openShop, type Shop } from "../../packages/sandbox/src/demo/pipeline/shop.ts";
import { describeWithCorpus, eventually, Namespace, shared, succeeded } from "../support/index.ts";

/** The arguments of a process and of all that it has started. */
function commandLinesUnder(root: number): string[] {
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "utf8");
    } catch {
      return "";
    }
  };
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [Number(pid), Number(/^PPid:\s*(\d+)/m.exec(read(pid, "status"))?.[1])]);
  const family = (pid) => [
    pid,
    ...parents.filter(([, parent]) => parent === pid).flatMap(([child]) => family(child)),
  ];
  return family(root).map((pid) => read(pid, "cmdline").replaceAll("\0", " "));
}

// One story: each test starts where the one before has left the pipeline.
describeWithCorpus("the example pipeline, with a stand-in for Argo CD", () => {
  const project = new Namespace(shared, "example-shop");
  const stops: (() => unknown)[] = [];
  const commandLines = new Set<string>();
  let shop: Shop;
  let refusesPushes = false;

  /** Git waits for this answer, so its processes are there to be seen. */
  function intercept(request, response) {
    if (request.headers.authorization === undefined) return;
    for (const line of commandLinesUnder(shared.process("stages").pid!)) commandLines.add(line);
    if (refusesPushes && request.url.includes("git-receive-pack")) response.writeHead(403).end();
  }

  beforeAll(async () => {
    const context = { client: shared.client, atEnd: (stop) => stops.unshift(stop) };
    shop = await openShop(project.name, context, { intercept });
    await eventually(() => expectServing(FIRST, FIRST, FIRST));
  });
  afterAll(async () => {
    for (const stop of stops) await stop();
  });

  const snapshotOf = ({ version }) => observe(shared.client, project.name, version);
  const aliasOf = async (release) => (await snapshotOf(release)).freight!.alias!;
  const cli = (...args) => succeeded(project.slipway(...args));
  const applicationOf = async (stage) =>
    (await shared.client.get(Application, { namespace: "argocd", name: deployedAs(project.name, stage) }))!;
  const subjectsOn = async (stage) =>
    (await shop.repository.log(`stage/${stage}`)).map(({ message }) => message.split("\n")[0]);

  async function expectServing(...releases) {
    const { stages } = await snapshotOf(FIRST);
    const served = stages.map((each) => [FIRST, GOOD, BAD].find(({ version }) => serves(each, version)));
    expect(served).toEqual(releases);
  }

  async function expectOutcome(release, outcome) {
    const snapshot = await eventually(async () => {
      const seen = await snapshotOf(release);
      expect(outcomeOf(seen)).toBeDefined();
      return seen;
    }, 150_000);
    expect(outcomeOf(snapshot)).toEqual(outcome);
    return snapshot;
  }

  test("a new tag is committed, synced and verified in each Stage in turn", async () => {
    const digest = await shop.publish(GOOD);
    const { freight, stages } = await expectOutcome(GOOD, { is: "delivered" });
    expect(freight!.images).toMatchObject([{ repoURL: shop.images.repoURL, tag: GOOD.version, digest }]);

    let upstreamVerifiedAt = "";
    for (const { stage, promotion, runs } of stages) {
      expect(await subjectsOn(stage)).toEqual([`Release ${GOOD.version} to ${stage}`, "Start"]);
      const commits = (await shop.repository.log(`stage/${stage}`)).map(({ id }) => id).toReversed();
      expect((await applicationOf(stage)).status!.history!.map(({ revision }) => revision)).toEqual(commits);
      expect(runs).toMatchObject([{ status: { phase: "Successful" } }]);

      const { status } = await project.expectToReach(Freight, freight!.metadata.name, {
        status: { verifiedIn: { [stage]: {} }, currentlyIn: { [stage]: {} } },
      });
      expect(promotion!.metadata.creationTimestamp! >= upstreamVerifiedAt).toBe(true);
      upstreamVerifiedAt = status!.verifiedIn![stage]!.verifiedAt!;
    }
  });

  test("a settled pipeline writes nothing but discoveries", async () => {
    const namespaces = new Set([project.name, ...STAGES.map((stage) => deployedAs(project.name, stage))]);
    const writes = () =>
      shared
        .audit()
        .filter(({ user }) => user.username.includes(":slipway-"))
        .map(({ objectRef }) => objectRef ?? {})
        .filter(({ namespace, name = "" }) => namespaces.has(namespace) || namespaces.has(name))
        .map(({ resource, subresource }) => `${resource}/${subresource}`);
    const twoMoreDiscoveries = async () => {
      const before = writes().length;
      return eventually(() => {
        const since = writes().slice(before);
        expect(since.filter((write) => write === "warehouses/status").length).toBeGreaterThanOrEqual(2);
        return since;
      });
    };
    await twoMoreDiscoveries();
    expect(new Set(await twoMoreDiscoveries())).toEqual(new Set(["warehouses/status"]));
  });

  test("a bad tag, found by warehouse refresh, fails its verification and stops in the first Stage", async () => {
    const { metadata } = await project.patch(Warehouse, "checkout", { spec: { interval: "1h" } });
    await project.expectToReach(Warehouse, "checkout", {
      status: { observedGeneration: metadata.generation },
    });
    await shop.publish(BAD);
    await cli("warehouse", "refresh", "checkout");

    const { freight, stages } = await expectOutcome(BAD, { is: "stopped", stage: "test" });
    expect(freight!.status!.verifiedIn ?? {}).toEqual({});
    expect(stages.map(({ promotion }) => promotion?.status?.phase)).toEqual([
      "Succeeded",
      undefined,
      undefined,
    ]);
    await expectServing(BAD, GOOD, GOOD);
  });

  test("the CLI shows what is where, each step, and what a run decides", async () => {
    const [good, bad] = [await aliasOf(GOOD), await aliasOf(BAD)];
    const { promotion, runs } = (await snapshotOf(BAD)).stages[0]!;

    const pipeline = await cli("pipeline");
    expect(pipeline).toMatch(new RegExp(`^test .*${bad} .*Healthy .*Failed .*Succeeded`, "m"));
    expect(pipeline).toMatch(new RegExp(`^prod +staging .*${good} .*Healthy .*Successful`, "m"));
    expect(pipeline).toMatch(new RegExp(`^${bad} +checkout:${BAD.version} +\\S+ +test +- +-$`, "m"));
    expect(await cli("promotion", "get", promotion!.metadata.name)).toMatch(
      new RegExp(
        `Succeeded +${bad} to test.*git-clone.*yaml-update.*git-commit.*git-push.*argocd-update`,
        "s",
      ),
    );
    // The answer leaves the Stage out if its service is slow.
    await eventually(async () =>
      expect(await cli("analysis", "get", runs[0]!.metadata.name)).toContain(
        `It decides ${bad} in Stage test.`,
      ),
    );
  });

  test("stage reverify measures again, in a run of its own", async () => {
    await cli("stage", "reverify", "test");
    await eventually(async () => {
      const { verificationPhase, runs } = (await snapshotOf(BAD)).stages[0]!;
      expect([verificationPhase, ...runs.map(({ status }) => status?.phase)]).toEqual([
        "Failed",
        "Failed",
        "Failed",
      ]);
    });
    expect(await subjectsOn("staging")).toHaveLength(2);
  });

  test("stage promote exits 1 for unverified Freight, and 0 once stage approve has let it through", async () => {
    const bad = await aliasOf(BAD);
    expect(await project.slipway("stage", "promote", "staging", bad, "--wait")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not available"),
    });

    // Approved Freight is the newest available, which auto-promotion would take first.
    await project.kubectl(["delete", "projectconfig", project.name]);
    await eventually(async () =>
      expect((await project.get(Stage, "staging"))!.status!.autoPromotionEnabled).toBeFalsy(),
    );
    await cli("stage", "approve", "staging", bad);
    expect(await cli("stage", "promote", "staging", bad, "--wait")).toMatch(`Succeeded  ${bad} to staging`);
    await eventually(() => expectServing(BAD, BAD, GOOD));
  });

  test("stage promote exits 2 while git refuses the push, and rolls back once it does not", async () => {
    const good = await aliasOf(GOOD);
    refusesPushes = true;
    expect(await project.slipway("stage", "promote", "test", good, "--wait")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/ended Errored: step release::push: .*403/s),
    });

    refusesPushes = false;
    await cli("stage", "promote", "test", good, "--wait");
    await eventually(() => expectServing(GOOD, BAD, GOOD));
  });

  test("no password is in an object, an Event, a log or a process's arguments", async () => {
    await eventually(async () =>
      expect((await project.list(KubeEvent)).map(({ reason }) => reason)).toContain("PromotionErrored"),
    );
    const kinds = [Warehouse, Freight, Stage, Promotion, AnalysisRun, KubeEvent];
    const places = {
      objects: JSON.stringify(await Promise.all(kinds.map((kind) => project.list(kind)))),
      applications: JSON.stringify(await Promise.all(STAGES.map(applicationOf))),
      logs: ["stages", "analysis", "gateway"].map((service) => shared.log(service)).join(),
      arguments: [...commandLines].join("\n"),
    };
    expect(places.objects).toContain("PromotionErrored");
    expect(places.arguments).toContain(shop.git.repoURL);

    const spellings = [shop.git, shop.images].flatMap(({ username, password }) => [
      password,
      btoa(password),
      btoa(`${username}:${password}`),
    ]);
    const leaks = Object.entries(places).filter(([, text]) => spellings.some((each) => text.includes(each)));
    expect(leaks.map(([place]) => place)).toEqual([]);
  });
});
