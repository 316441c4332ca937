import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { zipSync } from "fflate";
import { create } from "tar";
import { tempDir } from "../testing/temp-dir.ts";
import { TOOLS } from "./catalog.ts";
import { checksumOf, makersRelease } from "./release.ts";

const path = tempDir();
const PROGRAM = Buffer.from("the program");
const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

let files: Record<string, Uint8Array | string | undefined> = {};
const server = createServer(({ url }, response) => {
  const file = files[url!.slice(1)];
  response.writeHead(file === undefined ? 404 : 200, { Connection: "close" }).end(file);
});
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => void server.close());

async function install(name: string, bytes: Uint8Array | undefined, checksums: string) {
  files = { [name]: bytes, sums: checksums };
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const tool = { ...TOOLS.etcd, release: () => ({ url: `${base}/${name}`, checksumsUrl: `${base}/sums` }) };
  mkdirSync(path("context"));
  return readFileSync(await makersRelease.offer(tool)!({ dir: path("context"), progress: () => {} }), "utf8");
}

function tarball() {
  mkdirSync(path("etcd-v1"));
  writeFileSync(path("etcd-v1/etcd"), PROGRAM);
  writeFileSync(path("etcd-v1/etcdctl"), "another");
  create({ sync: true, gzip: true, cwd: path(), file: path("out") }, ["etcd-v1"]);
  return readFileSync(path("out"));
}

test.each<[string, () => Uint8Array]>([
  ["etcd", () => PROGRAM],
  ["etcd-v1.tar.gz", tarball],
  ["etcd-v1.zip", () => zipSync({ "etcd-v1/etcd": new Uint8Array(PROGRAM) })],
])("takes the program out of %s", async (name, pack) => {
  const bytes = pack();
  expect(await install(name, bytes, `${sha256(bytes)}  ${name}\n`)).toBe("the program");
});

test.each<[string, Uint8Array | undefined, string, string]>([
  ["a file that differs from its checksum", Buffer.from("other"), sha256(PROGRAM), "has the SHA-256"],
  ["a file without a checksum", PROGRAM, `${sha256(PROGRAM)}  another\n`, "has no checksum for etcd"],
  ["a file that is gone", undefined, sha256(PROGRAM), "answered 404"],
])("refuses %s", async (_name, bytes, checksums, message) => {
  await expect(install("etcd", bytes, checksums)).rejects.toThrow(message);
});

const [right, wrong] = ["a".repeat(64), "b".repeat(64)];

test.each([
  right,
  `${wrong}  a.tar.gz.sbom\n${right}  a.tar.gz\n`,
  `${wrong} *b.tar.gz\r\n${right.toUpperCase()} *a.tar.gz\r\n`,
  `${right}  ./a.tar.gz`,
])("finds the checksum in %j", (checksums) => {
  expect(checksumOf("a.tar.gz", checksums)).toBe(right);
});
