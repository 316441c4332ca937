import { execFile } from "node:child_process";
import { lookup } from "node:dns";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";

const run = promisify(execFile);
const GUARD = resolve("test/support/network-guard.cjs");

/** Replaces all that could send something, so that a broken guard reaches only these stubs. */
const STUBS = `
  const [dns, net, tls, http, http2] = ["dns", "net", "tls", "http", "http2"].map((name) => require(name));
  const end = (outcome) => (require("fs").writeSync(1, String(outcome)), process.exit());
  const report = (error) => end((error.cause ?? error).message);
  net.Socket.prototype.connect = function (first) {
    const { host, lookup } = [first].flat()[0];
    if (lookup) lookup(host, { all: true }, (error) => (error ? report(error) : end("reached the stub")));
    else if (typeof host === "string" && !net.isIP(host)) dns.lookup(host, report);
    else end("reached the stub");
    return this;
  };
  for (const resolver of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype])
    for (const name of ["lookup", "resolve4", "resolveTxt"]) resolver[name] = () => end("reached the stub");
  const answering = (address) => (_host, _options, callback) => callback(null, [{ address, family: 4 }]);
`;

async function outcomeOf(attempt: string) {
  // The shell drops the preloaded guard, so that this one is loaded on top of the stubs.
  const script = `${STUBS}; require(${JSON.stringify(GUARD)}); ${attempt}`;
  return (await run("sh", ["-c", 'NODE_OPTIONS= exec "$0" -e "$1"', process.execPath, script])).stdout;
}

test.concurrent.each([
  `net.connect(80, "192.0.2.1").on("error", report)`,
  `new net.Socket().connect(80, "2001:db8::1").on("error", report)`,
  `tls.connect({ host: "192.0.2.1", port: 443 }).on("error", report)`,
  `http.get("http://vendor.invalid").on("error", report)`,
  `http2.connect("http://192.0.2.1").on("error", report)`,
  `fetch("http://192.0.2.1").catch(report)`,
  `net.connect({ host: "localhost", port: 80, lookup: answering("192.0.2.1") })`,
  `dns.promises.lookup("vendor.invalid").catch(report)`,
  `new dns.promises.Resolver().resolveTxt("vendor.invalid").catch(report)`,
])("blocks %s", async (attempt) => {
  expect(await outcomeOf(attempt)).toContain("tests may reach only loopback");
});

test.concurrent.each([
  `net.connect(80, "127.0.0.2")`,
  `net.connect(80, "::1")`,
  `http.get("http://localhost")`,
  `net.connect({ host: "shop.test", port: 80, lookup: answering("127.0.0.1") })`,
])("allows %s", async (attempt) => {
  expect(await outcomeOf(attempt)).toBe("reached the stub");
});

test("is loaded in a test", () => {
  // oxlint-disable-next-line typescript/unbound-method
  for (const guarded of [Socket.prototype.connect, lookup]) expect(String(guarded)).toContain("blocked(");
});

const IS_LOADED = `${JSON.stringify(GUARD)} in require.cache`;

test.each([
  ["with an empty environment", process.execPath, ["-p", IS_LOADED], { env: {} }],
  ["by a shell", "sh", ["-c", '"$0" -p "$1"', process.execPath, IS_LOADED], { env: process.env }],
])("is loaded in a Node process that is started %s", async (_how, program, args, options) => {
  expect((await run(program, args, options)).stdout).toBe("true\n");
});
