import { createServer as createTlsServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { describe, expect, jest, test } from "@jest/globals";
import type { HttpRequest } from "@slipway/http";
import { selfSignedIdentity } from "@slipway/http/testing/certificate";
import { useServers } from "@slipway/http/testing/servers";
import { closedAddress, type Handler, inTurn, listen, redirect, reply } from "../testing/server.ts";
import { firstMeasurement } from "../testing/request.ts";
import { exchangeIn, type ExchangeOptions, MAX_REPLY_BYTES } from "./http.ts";

const serve = useServers();
const patient = { timeoutSeconds: 20, insecure: false, signal: new AbortController().signal };

async function exchange({ signal, ...options }, attempt) {
  const answer = await firstMeasurement({}, signal).exchange(options, attempt);
  return { ...answer, body: answer.bytes.toString() };
}

function fetchOnce(url: string, request: Partial<HttpRequest> = {}, options: Partial<ExchangeOptions> = {}) {
  return exchange({ ...patient, ...options }, (send) =>
    send({ method: "GET", url, headers: {}, ...request }),
  );
}

test("names the cause of a failed connection", async () => {
  const url = await closedAddress();
  await expect(fetchOnce(url)).rejects.toThrow(`GET "${url}": connect ECONNREFUSED`);
});

test.each(["file:///nowhere", "not a url"])("refuses %j", async (url) => {
  await expect(fetchOnce(url)).rejects.toThrow(/Invalid URL/);
});

test("sends the credentials in a URL", async () => {
  const { port, requests } = await serve(reply(""));
  await fetchOnce(`http://ann:p%40ss@127.0.0.1:${port}`);
  expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa("ann:p@ss")}`);
});

test("checks the server's certificate unless told not to", async () => {
  const server = await listen(
    createTlsServer(selfSignedIdentity(), (_request, response) => response.end("hello")),
  );
  const url = `https://127.0.0.1:${server.port}`;
  try {
    await expect(fetchOnce(url, {}, { insecure: true })).resolves.toMatchObject({ body: "hello" });
    await expect(fetchOnce(url)).rejects.toThrow(/SELF_SIGNED_CERT/);
  } finally {
    await server.close();
  }
});

describe("the deadline", () => {
  const brief = { timeoutSeconds: 0.3 };

  test.each<[string, Handler]>([
    ["a server that never answers", () => {}],
    [
      "a reply that trickles for ever",
      (response) => {
        const timer = setInterval(() => response.write("."), 20);
        response.on("close", () => clearInterval(timer));
      },
    ],
  ])("covers %s", async (_name, handler) => {
    const { url } = await serve(handler);
    await expect(fetchOnce(url, {}, brief)).rejects.toThrow("no answer within 300 ms");
  });

  test("covers a handshake that never ends", async () => {
    const mute = await listen(createTcpServer());
    try {
      await expect(fetchOnce(`https://127.0.0.1:${mute.port}`, {}, brief)).rejects.toThrow(
        "no answer within",
      );
    } finally {
      await mute.close();
    }
  });

  test("is shared by all the requests of an exchange", async () => {
    const { url } = await serve((response) => setTimeout(() => response.end(), 100));
    const talk = exchange({ ...patient, ...brief }, async (send) => {
      for (let sent = 0; sent < 4; sent++) await send({ method: "GET", url, headers: {} });
    });
    await expect(talk).rejects.toThrow("no answer within 300 ms");
  });
});

test("reads a reply up to the size limit, and no more", async () => {
  const full = "x".repeat(MAX_REPLY_BYTES);
  const { url } = await serve(inTurn(reply(full), (response) => response.write(`${full}x`)));
  expect((await fetchOnce(url)).body.length).toBe(MAX_REPLY_BYTES);
  await expect(fetchOnce(url)).rejects.toThrow("the reply is larger than 4 MiB");
});

describe("redirects", () => {
  const headers = { authorization: "Bearer t", "x-api-key": "k", "content-type": "text/plain" };
  const post = { method: "POST", headers, body: "hello" };

  test.each([
    [302, "GET", ""],
    [308, "POST", "hello"],
  ])("a %d within the origin is followed by %s, with credentials", async (status, method, body) => {
    const { url, requests } = await serve(inTurn(redirect(status, "/moved"), reply("here")));
    expect((await fetchOnce(url, post)).body).toBe("here");
    expect(requests[1]).toMatchObject({ url: "/moved", method, body, headers });
  });

  test("another origin gets no credentials", async () => {
    const other = await serve(reply(""));
    await fetchOnce((await serve(redirect(307, other.url))).url, post);
    expect(Object.keys(other.requests[0]!.headers).filter((name) => name in headers)).toEqual([
      "content-type",
    ]);
  });

  test("a loop ends", async () => {
    const { url } = await serve(redirect(302, "/"));
    await expect(fetchOnce(url)).rejects.toThrow("stopped after 10 redirects");
  });
});

test("a large reply waits for room, and that wait does not count against the deadline", async () => {
  const { url } = await serve(inTurn(reply("small"), reply("x".repeat(200_000))));
  let waits = 0;
  async function beforeLargeReply() {
    waits++;
    jest.advanceTimersByTime(60_000);
  }
  const timed = exchangeIn({ signal: patient.signal, markSecret() {}, beforeLargeReply });
  const get = () => timed({ timeoutSeconds: 20 }, (send) => send({ method: "GET", url, headers: {} }));
  expect([(await get()).bytes.length, waits]).toEqual([5, 0]);

  jest.useFakeTimers({ doNotFake: ["nextTick", "setImmediate", "queueMicrotask"] });
  try {
    expect([(await get()).bytes.length, waits]).toEqual([200_000, 1]);
  } finally {
    jest.useRealTimers();
  }
});
