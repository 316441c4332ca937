import { promises as dns } from "node:dns";
import { afterEach, expect, jest, test } from "@jest/globals";
import { createServer } from "nice-grpc";
import { HealthDefinition } from "nice-grpc-server-health";
import { Connection } from "./index.ts";
import { LOOK_UP_EVERY_MS } from "./polled-dns.ts";

const [SERVING, NOT_SERVING] = [1, 2];
const stops: (() => void)[] = [];
afterEach(() => {
  for (const stop of stops.splice(0)) stop();
  jest.useRealTimers();
  jest.restoreAllMocks();
});

/** It always answers with this status. Its stream answers once more when it is let go. */
async function replica(status, address: string) {
  const server = createServer();
  stops.push(() => server.forceShutdown());
  let letGo!: () => void;
  const held = new Promise<void>((resolve) => (letGo = resolve));
  server.add(HealthDefinition, {
    check: async () => ({ status }),
    async *watch() {
      yield { status };
      await held;
      yield { status };
    },
  });
  return { letGo, port: await server.listen(address) };
}

test("a new replica is found while a stream to the old one goes on", async () => {
  const first = await replica(SERVING, "127.0.0.1:0");
  await replica(NOT_SERVING, `127.0.0.2:${first.port}`);
  const records = [{ address: "127.0.0.1", family: 4 }];
  jest.spyOn(dns, "lookup").mockImplementation(async () => [...records] as never);
  const others = ["Date", "hrtime", "nextTick", "performance", "queueMicrotask"] as const;
  jest.useFakeTimers({
    doNotFake: [...others, "setImmediate", "clearImmediate", "setTimeout", "clearTimeout"],
  });

  const connection = new Connection({ address: `dns:///replicas.test:${first.port}`, plaintext: true });
  stops.push(() => connection.close());
  const health = connection.client(HealthDefinition);
  const stream = health.watch({ service: "" })[Symbol.asyncIterator]();
  expect((await stream.next()).value).toEqual({ status: SERVING });

  records.push({ address: "127.0.0.2", family: 4 });
  jest.advanceTimersByTime(LOOK_UP_EVERY_MS);
  while ((await health.check({ service: "" })).status !== NOT_SERVING);

  first.letGo();
  expect((await stream.next()).value).toEqual({ status: SERVING });
}, 20_000);
