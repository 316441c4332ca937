import { expect, test } from "@jest/globals";
import { ResourceEvent } from "@slipway/api/gateway";
import { Deployment, ReplicaSet, Rollout } from "@slipway/resources";
import { connect } from "nats";
import { describeWithSandbox, eventually, shared } from "../support/index.ts";

const SECRET = "hunter2";
const labels = { app: "web" };
const annotations = { "example.com/copy": SECRET };
const template = (value: string) => ({
  metadata: { labels, annotations },
  spec: { containers: [{ name: "app", image: "app:1", args: [SECRET], env: [{ name: "PASSWORD", value }] }] },
});
const deployment = (replicas: number) => ({
  metadata: { name: "web", annotations },
  spec: { replicas, selector: { matchLabels: labels }, template: template(SECRET) },
});

describeWithSandbox("a Deployment's pod template", () => {
  test("is not on the bus, from the Deployment's creation to its deletion", async () => {
    const ns = await shared.namespace();
    const { host, username: user, password: pass } = new URL(shared.env.NATS_URL);
    const nats = await connect({ servers: host, user, pass });
    const events: ResourceEvent[] = [];
    nats.subscribe(`slipway.state.*.*.*.${ns.name}.*`, {
      callback: (_error, { data }) => void events.push(ResourceEvent.decode(data)),
    });
    try {
      await nats.flush();
      await ns.create(Deployment, deployment(1));
      await ns.expectToReach(Deployment, "web", { status: { availableReplicas: 1 } });
      await ns.delete(Deployment, "web");
      await eventually(() =>
        expect(
          events
            .filter(({ deleted }) => deleted)
            .map(({ kind }) => kind)
            .toSorted(),
        ).toEqual(["Deployment", "ReplicaSet"]),
      );
    } finally {
      await nats.close();
    }
    expect(events.filter(({ json }) => json.includes(SECRET))).toEqual([]);
    expect(JSON.parse(events.find(({ kind }) => kind === "Deployment")!.json).metadata.generation).toBe(1);
  });

  test("still reaches a Rollout that refers to it later, and so do its changes", async () => {
    const ns = await shared.namespace();
    await ns.create(Deployment, deployment(0));
    await ns.expectToReach(Deployment, "web", { status: { observedGeneration: 1 } });
    const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    await ns.create(Rollout, {
      metadata: { name: "web" },
      spec: { replicas: 1, workloadRef, strategy: { canary: {} } },
    });

    async function expectToRun(value: string, workloadObservedGeneration: string) {
      const { status } = await ns.expectToReach(Rollout, "web", {
        status: { phase: "Healthy", workloadObservedGeneration },
      });
      expect((await ns.get(ReplicaSet, `web-${status.stableRS}`)).spec.template).toMatchObject(
        template(value),
      );
    }
    await expectToRun(SECRET, "1");
    await ns.patch(Deployment, "web", { spec: { template: template("changed") } });
    await expectToRun("changed", "2");
  });
});
