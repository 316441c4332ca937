import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { createServer } from "node:net";
import { expect, test } from "@jest/globals";
import { RolloutServiceService } from "./gen/slipway/analysis/v1/rollouts.ts";
import { Connection } from "./index.ts";
import { inPlainWords } from "./transport-errors.ts";

test.each([
  ["nothing listens", () => createServer(), { isClosed: true }, "the connection was refused"],
  ["the peer hangs up", () => createServer((socket) => socket.destroy()), {}, "the connection was closed"],
  ["the peer has no TLS", () => createHttpServer(), {}, "it does not speak TLS"],
  [
    "a proxy answers",
    () => createHttp2Server((_request, response) => response.writeHead(401).end()),
    { plaintext: true },
    "a proxy or another server answered with HTTP status 401",
  ],
  [
    "the stream is reset",
    () => createHttp2Server().on("stream", (stream) => stream.on("error", () => {}).close(2)),
    { plaintext: true },
    "the connection was lost",
  ],
])(
  "when %s, a call and a watch say so plainly",
  async (_name, serverOf, { isClosed, plaintext }, details) => {
    const server = serverOf().listen(0, "127.0.0.1");
    await once(server, "listening");
    const connection = new Connection({ address: `127.0.0.1:${server.address().port}`, plaintext });
    if (isClosed) server.close();
    const [client, ref] = [connection.client(RolloutServiceService), { namespace: "shop", name: "web" }];
    try {
      await expect(client.getRollout(ref)).rejects.toMatchObject({ details });
      await expect(client.watchRollout(ref)[Symbol.asyncIterator]().next()).rejects.toMatchObject({
        details,
      });
    } finally {
      connection.close();
      server.close();
    }
  },
);

test.each([
  ["Name resolution failed for target dns:gateway:8443", "its address cannot be resolved"],
  [
    "round_robin: No connection established. Last error: No connection established. Last error: Error: self-signed certificate. Resolution note: ",
    "self-signed certificate",
  ],
  ['there is no Rollout "web"', 'there is no Rollout "web"'],
])("%s", (details, plain) => {
  expect(inPlainWords(details)).toBe(plain);
});

test("a watch gives up on a server that never answers, if it has a limit", async () => {
  const server = createHttp2Server().listen(0, "127.0.0.1");
  await once(server, "listening");
  const connection = new Connection({
    address: `127.0.0.1:${server.address().port}`,
    plaintext: true,
    firstReplyMs: 20,
  });
  const watch = connection.client(RolloutServiceService).watchRollout({ namespace: "shop", name: "web" });
  await expect(watch[Symbol.asyncIterator]().next()).rejects.toThrow("no answer within 20 ms");
  connection.close();
  server.close();
});
