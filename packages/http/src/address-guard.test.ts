import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { checkHost, defaultGuard } from "./address-guard.ts";
import { send } from "./send.ts";
import { redirect, reply } from "./testing/server.ts";
import { useServers } from "./testing/servers.ts";

test.each([
  ["169.254.0.0", true],
  ["169.254.255.255", true],
  ["::ffff:169.254.1.1", true],
  ["::ffff:a9fe:101", true],
  ["64:ff9b::a9fe:101", true],
  ["fe80::1", true],
  ["FEBF::1%eth0", true],
  ["fd00:ec2::254", true],
  // The EKS Pod Identity agent, GKE's metadata server, Azure's WireServer and Alibaba Cloud's metadata server.
  ["169.254.170.23", true],
  ["fd00:ec2::23", true],
  ["169.254.169.252", true],
  ["fd20:ce::254", true],
  ["168.63.129.16", true],
  ["::ffff:168.63.129.16", true],
  ["100.100.100.200", true],
  ["169.253.255.255", false],
  ["169.255.0.0", false],
  ["10.0.0.1", false],
  ["127.0.0.1", false],
  ["::1", false],
  ["fec0::1", false],
  ["fd00::1", false],
])("%s is link-local: %s", (address, expected) => {
  expect(defaultGuard({}).denialReason(address, 80) === "link-local").toBe(expected);
});

test.each([
  ["", "127.0.0.1", true],
  ["", "127.255.255.254", true],
  ["", "0.0.0.0", true],
  ["", "::", true],
  ["", "::1", true],
  ["", "0:0:0:0:0:0:0:1%lo", true],
  ["", "::ffff:127.0.0.1", true],
  ["", "::ffff:7f00:1", true],
  ["", "::ffff:0.0.0.0", true],
  ["", "::127.0.0.1", true],
  ["", "64:ff9b::7f00:1", true],
  ["", "128.0.0.1", false],
  ["", "10.0.0.1", false],
  ["", "::ffff:10.0.0.1", false],
  ["", "fd00::1", false],
  ["127.0.0.1", "127.0.0.1", false],
  ["127.0.0.1", "127.0.0.2", true],
  ["127.0.0.1", "0.0.0.0", true],
  ["127.0.0.1:9090", "127.0.0.1", false],
  ["127.0.0.1:9091", "127.0.0.1", true],
  ["localhost:9090", "::1", false],
  ["localhost:9091, [::1]:9090", "::1", false],
  ["localhost:9091, [::1]:9090", "127.0.0.1", true],
  ["::1", "::1", false],
  ["127.0.0.0/8", "127.1.2.3", false],
])("with the list '%s', port 9090 of %s is refused as loopback: %s", (list, address, expected) => {
  const denialReason = defaultGuard({ SLIPWAY_ALLOW_LOOPBACK: list }).denialReason(address, 9090);
  expect(denialReason?.startsWith("loopback") ?? false).toBe(expected);
});

test.each([
  "true",
  "10.0.0.1",
  "prometheus:9090",
  "127.0.0.1:0",
  "127.0.0.1:70000",
  "127.0.0.0/33",
  "http://localhost",
])("%s cannot be listed", (entry) => {
  expect(() => defaultGuard({ SLIPWAY_ALLOW_LOOPBACK: entry })).toThrow(
    `"${entry}" is not a loopback address`,
  );
});

test("allowing link-local addresses does not allow loopback", () => {
  const { denialReason } = defaultGuard({ SLIPWAY_ALLOW_LINK_LOCAL: "true" });
  expect(denialReason("169.254.0.0", 80)).toBeUndefined();
  expect(denialReason("127.0.0.1", 80)).toContain("loopback");
});

test.each(["localhost", "LOCALHOST.", "app.localhost"])(
  "%s is loopback even if it does not resolve",
  async (name) => {
    const guard = { ...defaultGuard({}), resolve: () => Promise.reject(new Error("unknown")) };
    await expect(checkHost(name, 80, guard)).rejects.toThrow("the address is loopback");
  },
);

// A loopback address plays the forbidden one, so that a broken guard reaches nothing but this file's listener.
describe("a guard", () => {
  const serve = useServers();
  const forbidden = "127.0.0.2";
  const names = {
    "good.test": ["127.0.0.1"],
    "bad.test": [forbidden],
    "mixed.test": ["127.0.0.1", forbidden],
  };
  const guard = {
    denialReason: (address) => (address === forbidden ? "forbidden" : undefined),
    resolve: async (hostname) => names[hostname].map((address) => ({ address, family: 4 })),
  };
  const options = { guard, insecure: false, maxBytes: 100, signal: new AbortController().signal };
  const get = (url, more = {}) => send({ method: "GET", url, headers: {} }, { ...options, ...more });

  let [port, connections] = [0, 0];
  const listener = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  beforeAll(async () => {
    for (const name of ["http_proxy", "https_proxy"]) process.env[name] = "";
    await once(listener.listen(0, forbidden), "listening");
    ({ port } = listener.address());
  });
  afterAll(() => void listener.close());

  async function expectRefused(sent) {
    await expect(sent).rejects.toThrow("refused to connect: the address is forbidden");
    expect(connections).toBe(0);
  }

  test("lets other addresses through", async () => {
    const server = await serve(reply("hello"));
    expect((await get(`http://good.test:${server.port}`)).body).toBe("hello");
  });

  describe.each([
    "http://127.0.0.2",
    "http://0x7f.2",
    "http://bad.test",
    "https://bad.test",
    "http://mixed.test",
  ])("refuses %s", (host) => {
    test("as the target", () => expectRefused(get(`${host}:${port}`)));

    test("after a redirect", async () => {
      await expectRefused(get((await serve(redirect(307, `${host}:${port}`))).url));
    });

    test("as the proxy", async () => {
      await expectRefused(get((await serve(reply(""))).url, { proxy: `${host}:${port}` }));
    });
  });

  test.each(["127.0.0.1", "good.test"])("lets %s through at a listed port only", async (host) => {
    const [listed, other] = [await serve(reply("hello")), await serve(reply(""))];
    const { denialReason } = defaultGuard({ SLIPWAY_ALLOW_LOOPBACK: `127.0.0.1:${listed.port}` });
    const more = { guard: { ...guard, denialReason } };
    expect((await get(`http://${host}:${listed.port}`, more)).body).toBe("hello");
    await expect(get(`http://${host}:${other.port}`, more)).rejects.toThrow("the address is loopback");
    expect(other.requests).toEqual([]);
  });

  test.each([forbidden, "bad.test"])("does not ask a proxy for %s", async (host) => {
    const proxy = await serve(reply(""));
    await expectRefused(get(`http://${host}:${port}`, { proxy: proxy.url }));
    expect(proxy.requests).toEqual([]);
  });
});
