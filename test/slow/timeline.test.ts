import { expect, test } from "@jest/globals";
import { RolloutServiceService } from "@slipway/api/analysis";
import { HistoryEntry, TimelineServiceService } from "@slipway/api/timeline";
import { Rollout } from "@slipway/resources";
import { connect as connectToNats } from "nats";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { readPlan } from "../../packages/sandbox/src/cluster/plan.ts";
import { accountWith } from "../support/accounts.ts";
import { connect } from "../support/grpc.ts";
import {
  App,
  createProject,
  describeWithSandbox,
  eventually,
  rolloutManifest,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";
import { createFreight, createStage, expectReady } from "../support/stages.ts";

describeWithSandbox("the timeline", () => {
  test.concurrent(
    "has every service's decisions in one order, with who asked, for those who may list them",
    async () => {
      const ns = await createProject(shared);
      const app = new App(ns);
      const manifest = rolloutManifest(
        { canary: { stableService: "stable", steps: [{ setWeight: 50 }, { pause: {} }] } },
        { replicas: 2 },
      );
      await ns.kubectl(["create", "service", "clusterip", "stable", "--tcp=80"]);
      await ns.kubectl(["set", "selector", "service", "stable", "app=web"]);
      await ns.create(Rollout, manifest);
      await app.expectStatus({ phase: "Healthy" });
      // The Service may be switched after the Rollout is healthy.
      await eventually(async () =>
        expect((await ns.events("web")).map(({ reason }) => reason)).toContain("SwitchService"),
      );
      await createStage(ns, "prod");
      await succeeded(ns.slipway("stage", "promote", "prod", await createFreight(ns, "1")));
      await expectReady(ns, "prod", "Verified");
      await app.release("v2");
      await app.expectStatus({ phase: "Paused" });
      const token = await accountWith(
        ns,
        "oncall",
        ["patch", "list"],
        ["rollouts.argoproj.io", "rollouts/status.argoproj.io"],
      );
      const asOncall = (...args) =>
        succeeded(slipway([...args, "-n", ns.name], { env: { ...shared.env, SLIPWAY_TOKEN: token } }));
      await asOncall("abort", "web");

      const told = async (listing) =>
        JSON.parse(await listing).entries.map(({ service, kind, reason, actor }) =>
          [service, kind, reason, actor].join(" ").trim(),
        );
      const story = [
        "traffic Rollout SwitchService",
        "stages Stage Requested admin",
        "stages Promotion PromotionSucceeded admin",
        "analysis Rollout RolloutPaused",
        `analysis Rollout Requested system:serviceaccount:${ns.name}:oncall`,
        "analysis Rollout RolloutAborted",
      ];
      await eventually(async () => {
        const all = await told(succeeded(ns.slipway("timeline", "-o", "json")));
        expect([...new Set(all.filter((line) => story.includes(line)))]).toEqual(story);
      });
      await eventually(async () =>
        expect(await told(succeeded(ns.slipway("timeline", "stage/prod", "-o", "json")))).toEqual([
          "stages Stage Requested admin",
          "stages Promotion PromotionCreated admin",
          "stages Promotion PromotionSucceeded admin",
          "stages Freight FreightVerificationSucceeded",
        ]),
      );
      expect(
        new Set((await told(asOncall("timeline", "-o", "json"))).map((line) => line.split(" ")[1])),
      ).toEqual(new Set(["Rollout"]));
      await expect(asOncall("timeline", "-A")).rejects.toThrow("may list none");
      expect(await succeeded(ns.slipway("timeline", "--tail", "1"))).toMatch(
        /^TIME +OBJECT +BY +REASON +MESSAGE\n\S+Z +rollout\/web +\(analysis\) .*\n$/,
      );
    },
  );

  test.concurrent(
    "finds old entries behind thousands of newer ones, and skips what is forged or unreadable",
    async () => {
      const { name: namespace } = await shared.namespace();
      const login = {
        user: "analysis",
        pass: readPlan(layoutOf(shared.dir)).natsPasswords.analysis,
        inboxPrefix: "_INBOX_analysis",
      };
      const nats = await connectToNats({ servers: shared.env.NATS_URL, ...login });
      const subject = `slipway.history.analysis.${namespace}`;
      const entry = (name, more = {}) =>
        HistoryEntry.encode(
          HistoryEntry.create({
            service: "analysis",
            kind: "Rollout",
            namespace,
            name,
            time: new Date(),
            ...more,
          }),
        ).finish();
      nats.publish(subject, entry("old", { message: "genuine" }));
      nats.publish(subject, entry("old", { service: "stages" }));
      nats.publish(subject, Buffer.from([0xff, 0xff, 0xff]));
      for (let count = 0; count < 5000; count++) nats.publish(subject, entry("new"));
      await nats.jetstream({ timeout: 30_000 }).publish(subject, entry("last"));
      await nats.close();

      const timeline = connect(shared).client(TimelineServiceService);
      const get = async (filter) =>
        (
          await timeline.getTimeline({
            filter: { namespace, kind: "Rollout", name: "", limit: 0, ...filter },
          })
        ).entries;
      expect(await get({ name: "old" })).toMatchObject([{ message: "genuine" }]);
      expect((await get({ limit: 5000 })).map(({ name }) => name)).toEqual([
        ...Array(999).fill("new"),
        "last",
      ]);
      expect(await get({ since: new Date(Date.now() + 60_000) })).toEqual([]);
    },
  );
});

describeWithSandbox("WatchRollouts", () => {
  test.concurrent("sends a namespace's Rollouts, and then only what changes", async () => {
    const [ns, elsewhere] = await Promise.all([shared.namespace(), shared.namespace()]);
    const create = (where, name) =>
      where.create(
        Rollout,
        rolloutManifest(
          { canary: {} },
          {
            replicas: 0,
            selector: { matchLabels: { name } },
            template: { metadata: { labels: { name } }, spec: { containers: [{ name, image: name }] } },
          },
          { name },
        ),
      );
    await Promise.all([create(ns, "a"), create(ns, "b")]);
    const [seen, stop] = [new Map(), new AbortController()];
    const watching = (async () => {
      for await (const { rollouts, deleted } of connect(shared)
        .client(RolloutServiceService)
        .watchRollouts({ namespace: ns.name }, { signal: stop.signal })) {
        for (const each of rollouts) {
          expect(each).not.toEqual(seen.get(`${each.namespace}/${each.name}`));
          seen.set(`${each.namespace}/${each.name}`, each);
        }
        for (const key of deleted) seen.delete(key);
      }
    })();
    const expectPhases = (phases) =>
      Promise.race([
        watching,
        eventually(() =>
          expect(Object.fromEntries([...seen.values()].map(({ name, phase }) => [name, phase]))).toEqual(
            phases,
          ),
        ),
      ]);

    await expectPhases({ a: "Healthy", b: "Healthy" });
    await Promise.all([
      create(elsewhere, "c"),
      ns.delete(Rollout, "a"),
      ns.patch(Rollout, "b", { spec: { paused: true } }),
    ]);
    await expectPhases({ b: "Paused" });
    stop.abort();
    await expect(watching).rejects.toMatchObject({ name: "AbortError" });
  });
});
