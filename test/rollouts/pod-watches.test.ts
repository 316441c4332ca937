import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Connection } from "@slipway/api";
import { RolloutServiceService } from "@slipway/api/analysis";
import { ResourceEvent } from "@slipway/api/gateway";
import { Pod, TRAFFIC_LABEL } from "@slipway/resources";
import { connect } from "nats";
import { App } from "../support/app.ts";
import { describeWithSandbox, eventually, shared } from "../support/index.ts";

describeWithSandbox("the bus", () => {
  test("carries neither a plain Rollout's pods nor those of nobody", async () => {
    const app = await App.deploy(shared, { canary: {} }, { replicas: 1 });
    const { host, username: user, password: pass } = new URL(shared.env.NATS_URL);
    const nats = await connect({ servers: host, user, pass });
    const events: ResourceEvent[] = [];
    nats.subscribe(`slipway.state.*.*.*.${app.ns.name}.*`, {
      callback: (_error, { data }) => void events.push(ResourceEvent.decode(data)),
    });
    const namesOf = (wanted: string) =>
      new Set(events.filter(({ kind }) => kind === wanted).map(({ name }) => name));
    const spec = { containers: [{ name: "app", image: "app:1" }] };
    try {
      await nats.flush();
      await app.ns.create(Pod, { metadata: { name: "unrelated" }, spec });
      await app.release("v2");
      await app.expectSizes({ v1: 0, v2: 1 });
      // This one is wanted, and comes after all the others.
      await app.ns.create(Pod, {
        metadata: { name: "routed", labels: { [TRAFFIC_LABEL]: "disabled" } },
        spec,
      });
      await eventually(() => expect(namesOf("Pod")).toContain("routed"));
    } finally {
      await nats.close();
    }
    expect([[...namesOf("Pod")], namesOf("ReplicaSet").size]).toEqual([["routed"], 2]);
  });
});

describeWithSandbox("a viewer of a Rollout", () => {
  test("sees a change to a pod that its ReplicaSet does not show", async () => {
    const app = await App.deploy(shared, { canary: {} }, { replicas: 1 });
    const [{ metadata }] = await app.ns.list(Pod);
    const { SLIPWAY_ADDRESS: address, SLIPWAY_CA_FILE, SLIPWAY_TOKEN } = shared.env;
    const connection = new Connection({
      address,
      ca: readFileSync(SLIPWAY_CA_FILE),
      token: () => SLIPWAY_TOKEN,
    });
    const statuses: string[] = [];
    try {
      const views = connection
        .client(RolloutServiceService)
        .watchRollout({ namespace: app.ns.name, name: "web" });
      for await (const { rollout } of views) {
        statuses.push(rollout.revisions[0].pods[0].status);
        if (statuses.at(-1) === "Draining") break;
        await app.ns.patch(Pod, metadata.name, { status: { reason: "Draining" } }, "status");
      }
    } finally {
      connection.close();
    }
    expect([statuses[0], statuses.at(-1)]).toEqual(["Running", "Draining"]);
  });
});
