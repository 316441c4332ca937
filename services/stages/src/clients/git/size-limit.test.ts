import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { Repository, withScratchRepository } from "./repository.ts";
import { gitServer } from "./testing/server.ts";

const TOO_LARGE = {
  name: "TerminalError",
  message: expect.stringMatching(/repo\.git is larger than the limit of 1 MiB/),
};

async function withClone(files, use, options = {}) {
  const server = await gitServer(options);
  const { url: repoURL } = await server.createRepository("repo", files);
  const access = { ...server.access, settings: { maxRepositoryMib: 1 }, scratchDir: scratchDir() };
  try {
    return await withScratchRepository({ repoURL }, access, use);
  } finally {
    expect(readdirSync(access.scratchDir)).toEqual([]);
  }
}

const noise = (bytes: number) => randomBytes(bytes).toString("base64");
const fetchMain = (repository) => repository.fetchBranch("main");

test("a repository within the limit is fetched, and a larger one is refused", async () => {
  await expect(withClone({ a: noise(500_000) }, fetchMain)).resolves.toBeDefined();
  await expect(withClone({ a: noise(1_500_000) }, fetchMain)).rejects.toMatchObject(TOO_LARGE);
});

test("a small pack of large files is refused when it is checked out", async () => {
  const checkOut = async (repository) => {
    const head = await fetchMain(repository);
    const checkout = new Repository({ ...repository.options, workTree: scratchDir() });
    await expect(checkout.git(["read-tree", "--reset", "-u", head])).rejects.toMatchObject(TOO_LARGE);
  };
  await withClone({ a: "0".repeat(3_000_000) }, checkOut);
});

test("a fetch that passes the limit is stopped without waiting for its end", async () => {
  const packet = (data: Buffer) =>
    Buffer.concat([Buffer.from((data.length + 4).toString(16).padStart(4, "0")), data]);
  let isFetching = false;
  let posts = 0;
  // The second POST of a fetch asks for the pack. This reply is the first 2 MB of a pack that never ends.
  const intercept = async (request, response) => {
    if (!isFetching || request.method !== "POST" || ++posts < 2) return;
    response.writeHead(200, { "content-type": "application/x-git-upload-pack-result" });
    response.write(packet(Buffer.from("packfile\n")));
    for (let at = 0; at < 2_000_000; at += 50_000)
      response.write(packet(Buffer.concat([Buffer.of(1), pack.subarray(at, at + 50_000)])));
    await once(response, "close");
  };
  const pack = Buffer.concat([
    Buffer.from("PACK\0\0\0\x02\0\0\x10\0", "latin1"),
    // The header of a blob of 4 MiB.
    Buffer.of(0xb0, 0x80, 0x80, 0x10),
    deflateSync(randomBytes(4 << 20)),
  ]);
  const fetch = (repository) => {
    isFetching = true;
    return repository.fetch(["+refs/heads/main:refs/main"]);
  };
  await expect(withClone({ a: "1" }, fetch, { intercept })).rejects.toMatchObject(TOO_LARGE);
});
