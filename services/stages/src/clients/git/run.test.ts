import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { afterAll, describe, expect, test } from "@jest/globals";
import { generate } from "selfsigned";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { withScratchRepository } from "./repository.ts";
import { gitServer } from "./testing/server.ts";

const listeners = [];
afterAll(() => listeners.forEach((listener) => listener.close()));

async function listen(listener) {
  listeners.push(listener);
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return listener.address().port;
}

function fetchMain(source, credential, signal = new AbortController().signal) {
  const access = { findCredential: async () => credential, signal, scratchDir: scratchDir() };
  return withScratchRepository(source, access, (repository) => repository.fetchBranch("main"));
}

async function served(options = {}) {
  const server = await gitServer(options);
  const repository = await server.createRepository("repo", { a: "1" });
  const credential = { kind: "password", username: server.username, password: server.password };
  return { server, repoURL: repository.url, head: await repository.head(), credential };
}

test("a password is sent as it is, and is in no process's arguments", async () => {
  const seen = [];
  const { repoURL, head, credential } = await served({
    password: ` "it's" $HOME \\n %s é:@ unmistakable`,
    intercept: () => void seen.push(spawnSync("ps", ["-Aww", "-o", "args"], { encoding: "utf8" }).stdout),
  });
  expect(await fetchMain({ repoURL }, credential)).toBe(head);
  expect(seen.join()).toContain(repoURL);
  expect(seen.join()).not.toContain("unmistakable");
});

test("a wrong password and a missing one are told apart", async () => {
  const { repoURL, credential } = await served();
  await expect(fetchMain({ repoURL }, { ...credential, password: "wrong" })).rejects.toThrow(
    "Authentication failed",
  );
  await expect(fetchMain({ repoURL }, undefined)).rejects.toThrow("authentication is required");
});

test("a password that the server repeats is taken out of the error", async () => {
  const { repoURL, credential } = await served({
    password: "hunter2",
    intercept({ headers: { authorization } }, response) {
      if (authorization)
        response.writeHead(403, { "content-type": "text/plain" }).end(`No hunter2, ${authorization}`);
    },
  });
  await expect(fetchMain({ repoURL }, credential)).rejects.toThrow("No *****, Basic *****");
});

describe("a redirect", () => {
  test("on the same server is followed with the password", async () => {
    const { server, head, credential } = await served({
      intercept({ url }, response) {
        if (url.startsWith("/old/"))
          response.writeHead(301, { location: url.replace("old", "repo.git") }).end();
      },
    });
    expect(await fetchMain({ repoURL: `${server.url}/old` }, credential)).toBe(head);
  });

  test.each(["before", "after"])(
    "to another server, %s the password is given, goes without it",
    async (when) => {
      const sent = [];
      const other = await served({ intercept: ({ headers }) => void sent.push(headers.authorization) });
      const { repoURL, credential } = await served({
        intercept({ url, headers }, response) {
          if (when === "before" || headers.authorization)
            response.writeHead(302, { location: other.server.url + url }).end();
        },
      });
      await expect(fetchMain({ repoURL }, credential)).rejects.toThrow(/authentication/i);
      expect(new Set(sent)).toEqual(new Set([undefined]));
    },
  );
});

test("an unknown certificate is refused unless insecureSkipTLSVerify is set", async () => {
  const { server, head, credential } = await served();
  const { private: key, cert } = await generate();
  const port = await listen(
    createTlsServer({ key, cert }, (socket) => {
      const plain = connect(Number(new URL(server.url).port), "127.0.0.1");
      for (const [from, to] of [
        [socket, plain],
        [plain, socket],
      ])
        from.on("error", () => to.destroy()).pipe(to);
    }),
  );
  const repoURL = `https://127.0.0.1:${port}/repo.git`;
  await expect(fetchMain({ repoURL }, credential)).rejects.toThrow("certificate");
  expect(await fetchMain({ repoURL, insecureSkipTLSVerify: true }, credential)).toBe(head);
});

test("an abort ends a call that the server never answers", async () => {
  const stop = new AbortController();
  const { repoURL, credential } = await served({
    intercept: () => new Promise(() => stop.abort(new Error("stopped"))),
  });
  await expect(fetchMain({ repoURL }, credential, stop.signal)).rejects.toThrow("stopped");
});
