import { expect, test } from "@jest/globals";
import type { Argument } from "@slipway/resources";
import { metric } from "../runs/testing/builders.ts";
import { argFiller } from "./args.ts";

const fillArgs = (metrics, args, secrets?) => metrics.map(argFiller(args, secrets));

const args: Argument[] = [
  { name: "app", value: "shop" },
  { name: "a.b-c", value: 'say "$&"\n' },
  { name: "nested", value: "{{args.app}}" },
  { name: "token", value: "ignored", valueFrom: { secretKeyRef: { name: "api", key: "token" } } },
];

test.each<[string, string, string]>([
  ["allows inner spaces", "{{args.app}}-{{  args.app }}", "shop-shop"],
  ["inserts a value literally", "{{args.a.b-c}}", 'say "$&"\n'],
  ["does not search what it inserted", "{{args.nested}}", "{{args.app}}"],
  ["leaves single braces alone", 'up{app="{{args.app}}"}', 'up{app="shop"}'],
  ["leaves an unclosed placeholder alone", "{{args.app", "{{args.app"],
  ["puts a stand-in for a secret", "{{args.token}}", "temp-for-secret"],
])("%s", (_name, name, expected) => {
  expect(fillArgs([metric({ name })], args)[0]?.name).toBe(expected);
});

test("fills keys and values at any depth, and a Secret beats a value", () => {
  const web = { url: "u", jsonBody: { "{{args.app}}": [{ token: "{{args.token}}" }, 1, null] } };
  const [filled] = fillArgs([metric({ provider: { web } })], args, new Map([["token", "s3cret"]]));
  expect(filled?.provider.web?.jsonBody).toEqual({ shop: [{ token: "s3cret" }, 1, null] });
});

test("refuses to grow without bound", () => {
  const large = [{ name: "x", value: "x".repeat(100_000) }];
  expect(() => fillArgs([metric({ name: "{{args.x}}".repeat(10_000) })], large)).toThrow(/add more than/);
});
