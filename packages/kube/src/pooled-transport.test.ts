import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { TLSSocket } from "node:tls";
import { afterEach, expect, test } from "@jest/globals";
import { KubeClient } from "./client.ts";
import type { TlsSettings } from "./credentials.ts";
import { PooledTransport } from "./pooled-transport.ts";
import { loopbackCertificate } from "./testing/certificate.ts";

const [server, first, second] = await Promise.all([1, 2, 3].map(() => loopbackCertificate()));
const closers: (() => void)[] = [];

afterEach(() => closers.splice(0).forEach((close) => close()));

/** A stand-in for the API server, which answers with the connection's port and client certificate. */
async function connect() {
  const standIn = createServer(
    { ...server, requestCert: true, rejectUnauthorized: false },
    ({ socket }, response) => {
      const certificate = (socket as TLSSocket).getPeerX509Certificate()?.toString().trim();
      response.end(JSON.stringify({ port: socket.remotePort, certificate }));
    },
  ).listen(0, "127.0.0.1");
  await once(standIn, "listening");
  closers.push(() => standIn.close().closeAllConnections());

  let tls: TlsSettings = {};
  const client = new KubeClient(
    new PooledTransport({
      server: new URL(`https://127.0.0.1:${(standIn.address() as AddressInfo).port}`),
      access: async () => ({ headers: {}, tls }),
    }),
  );
  return (settings: TlsSettings) => {
    tls = settings;
    return client.call<{ port: number; certificate?: string }>({ method: "GET", path: "/thing" });
  };
}

test("keeps its connection when the same certificates are read again", async () => {
  const callWith = await connect();
  const read = () => ({ ca: Buffer.from(server.cert), cert: Buffer.from(first.cert), key: first.key });
  expect(await callWith(read())).toEqual(await callWith(read()));
});

test("presents a rotated certificate in the next request", async () => {
  const callWith = await connect();
  const ca = server.cert;
  expect((await callWith({ ca, ...first })).certificate).toBe(first.cert.trim());
  expect((await callWith({ ca, ...second })).certificate).toBe(second.cert.trim());
  expect((await callWith({ ca })).certificate).toBeUndefined();
});

test("stops trusting a server when its authority is replaced", async () => {
  const callWith = await connect();
  await callWith({ ca: server.cert });
  await expect(callWith({ ca: first.cert })).rejects.toThrow(/certificate/);
});
