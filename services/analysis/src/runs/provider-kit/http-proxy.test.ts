// A file of its own, because the proxy settings are read once, on first use.
import dns from "node:dns";
import { afterAll, expect, jest, test } from "@jest/globals";
import { reply } from "../testing/server.ts";
import { useServers } from "@slipway/http/testing/servers";
import { network } from "@slipway/http/address-guard";
import { firstMeasurement } from "../testing/request.ts";

const serve = useServers();
const options = { timeoutSeconds: 20, insecure: false };
const { exchange } = firstMeasurement();
const get = (url: string) => exchange(options, (send) => send({ method: "GET", url, headers: {} }));
afterAll(() => void jest.restoreAllMocks());

test("uses the proxy of the environment, but never for loopback", async () => {
  const [proxy, local] = [await serve(reply("proxied")), await serve(reply("direct"))];
  // Should the proxy be bypassed, the request must still not leave this machine.
  jest.spyOn(dns, "lookup").mockImplementation(() => {
    throw new Error("no name may be resolved");
  });
  jest.spyOn(network, "resolve").mockImplementation(async (name) => {
    if (name === "inward.invalid") return [{ address: "0.0.0.0", family: 4 }];
    throw new Error("only the proxy knows this name");
  });
  Object.assign(process.env, { http_proxy: proxy.url, https_proxy: proxy.url, no_proxy: "" });
  expect((await get("http://metrics.invalid/up")).bytes.toString()).toBe("proxied");
  expect((await get(local.url)).bytes.toString()).toBe("direct");
  await expect(get("http://inward.invalid/up")).rejects.toThrow("the address is loopback");
  expect(proxy.requests.map(({ url }) => url)).toEqual(["http://metrics.invalid/up"]);
});
