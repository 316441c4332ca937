import { expect, jest, test } from "@jest/globals";
import { Publisher, streamOf } from "@slipway/bus";
import { Rollout } from "@slipway/resources";
import { connect } from "nats";
import { describeWithSandbox, shared } from "../support/index.ts";

describeWithSandbox("expiring deletions", () => {
  test("costs a reader that is behind no other message, and spares an object that is back", async () => {
    const nats = await connect({ servers: shared.env.NATS_URL });
    const topic = { cluster: "tombstones", kind: Rollout };
    const publisher = await Publisher.open(nats, topic, { signal: new AbortController().signal, copies: 1 });
    const object = (name) => ({ metadata: { namespace: "a", name, uid: name, resourceVersion: "1" } });
    await publisher.put(object("kept"));
    for (const name of ["gone", "back"]) await publisher.remove(object(name));
    await publisher.put(object("back"));
    await publisher.heartbeat(true);

    const { consumers } = await nats.jetstreamManager();
    const { name } = await consumers.add(streamOf(topic), { ack_policy: "none", deliver_policy: "all" });
    const clock = jest.spyOn(performance, "now").mockReturnValueOnce(Infinity).mockReturnValueOnce(Infinity);
    await publisher.expireTombstones();
    clock.mockRestore();

    const reader = await nats.jetstream().consumers.get(streamOf(topic), name);
    const read = [];
    for await (const { subject } of await reader.fetch({ max_messages: 3, expires: 5000 }))
      read.push(subject.split(".").at(-1));
    await nats.close();
    expect(read).toEqual(["kept", "back", "Rollout"]);
  });
});
