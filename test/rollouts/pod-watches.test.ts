import { expect, test } from "@jest/globals";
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
