import { expect, test } from "@jest/globals";
import { canChainToUpstream, upstreamFor } from "./upstream.ts";

test.each([
  ["https://git.example", "", "secure"],
  ["http://git.example", "", "plain"],
  ["http://localhost:1", "", undefined],
  ["https://git.example", "*", undefined],
  ["https://git.example", "other, EXAMPLE", undefined],
  ["https://git.example", ".example", undefined],
  ["https://git.example", "it.example", "secure"],
  ["https://git.example", "git.example:443", undefined],
  ["https://git.example", "git.example:8443", "secure"],
  ["https://192.0.2.7", "192.0.2.0/24", undefined],
  ["https://192.0.2.7", "198.51.100.0/24,192.0.2.0/99,x/1", "secure"],
  ["https://[2001:db8::1]", "2001:db8::/32", undefined],
])("%s with NO_PROXY=%s goes through %s", (target, NO_PROXY, expected) => {
  const env = { HTTPS_PROXY: "secure:3128", http_proxy: "http://plain", NO_PROXY };
  expect(upstreamFor(new URL(target), env)?.hostname).toBe(expected);
});

test("a SOCKS proxy is left to the programs", () => {
  expect([{}, { HTTPS_PROXY: "socks5://proxy" }].map(canChainToUpstream)).toEqual([true, false]);
});
