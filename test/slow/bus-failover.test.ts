import { setMaxListeners } from "node:events";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Bus } from "@slipway/bus";
import { ClusterView } from "@slipway/cluster";
import { PUBLISHED_KINDS } from "@slipway/install/kinds";
import { PodTemplate } from "@slipway/resources";
import { pino } from "pino";
import {
  App,
  describeWithSandbox,
  eventually,
  type Namespace,
  ownSandbox,
  SHORT_TIMERS,
  podTemplate,
  replicas,
} from "../support/index.ts";

const GATEWAYS = ["gateway-1", "gateway-2", "gateway-3"];

describeWithSandbox("three gateways on three NATS servers", () => {
  const sandbox = ownSandbox(replicas({ gateway: 3, nats: 3, traffic: 0, stages: 0, ibu: 0 }), SHORT_TIMERS);
  const running = new AbortController();
  let view: ClusterView, ns: Namespace, following: Promise<unknown>;
  let serial = 0;

  const versions = (objects) =>
    objects.map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`).sort();

  beforeAll(async () => {
    const [bus, log] = [new Bus(), pino({ level: "silent" })];
    setMaxListeners(0, running.signal);
    ns = await sandbox.namespace();
    view = new ClusterView({ client: sandbox.client, bus, log, kinds: PUBLISHED_KINDS });
    following = Promise.all([
      bus.run({ urls: sandbox.env.NATS_URL }, "test", log, running.signal),
      view.follow(running.signal),
    ]);
  });
  afterAll(() => (running.abort(), following));

  /** Creates, changes and deletes objects while the fault happens, and waits until the bus alone has told of it all. */
  async function expectNothingLost(fault: () => Promise<unknown>) {
    let isOver = false;
    const happening = fault().finally(() => (isOver = true));
    for (let after = 0; after < 5; after += Number(isOver)) {
      await ns.create(PodTemplate, { metadata: { name: `t${++serial}` }, template: podTemplate("v1") });
      await ns.patch(PodTemplate, `t${serial}`, { template: podTemplate("v2") });
      if (serial % 2 === 0) await ns.delete(PodTemplate, `t${serial - 1}`);
    }
    await happening;
    const stored = versions(await ns.list(PodTemplate));
    await eventually(() => {
      expect(versions(view.peek(PodTemplate))).toEqual(stored);
      expect(PUBLISHED_KINDS.filter((kind) => !view.isFresh([kind])).map(({ kind }) => kind)).toEqual([]);
    });
  }

  const expectPublishedBy = (names: string[]) =>
    eventually(async () => {
      const counts = await Promise.all(names.map((name) => sandbox.metric(name, "slipway_kind_published")));
      expect([counts.reduce((a, b) => a + b), Math.min(...counts) > 0]).toEqual([
        PUBLISHED_KINDS.length,
        true,
      ]);
    });

  /** A kind has none while it is being handed over. */
  const publisherAmong = (names: string[]) =>
    eventually(async () => {
      const counts = await Promise.all(
        names.map((name) => sandbox.metric(name, "slipway_kind_published", "PodTemplate")),
      );
      expect(counts).toContain(1);
      return names[counts.indexOf(1)];
    });

  test("they share the kinds, and no change is lost when one is killed or another stops", async () => {
    let left = GATEWAYS;
    await expectPublishedBy(left);
    for (const end of ["kill", "stop"]) {
      const publisher = await publisherAmong(left);
      left = left.filter((name) => name !== publisher);
      await expectNothingLost(() => sandbox[end](publisher));
      await expectPublishedBy(left);
    }
  });

  test("nor when a NATS server dies, and releases go on", async () => {
    await expectNothingLost(() => sandbox.kill("nats-1"));
    const app = await App.deploy(sandbox, { canary: { steps: [{ setWeight: 50 }] } });
    await app.release("v2");
    await app.expectStatus({ phase: "Healthy" });
  });
});
