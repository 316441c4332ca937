import { expect, test } from "@jest/globals";
import { type Cluster, type Secret, SKIP_TLS_VERIFY_ANNOTATION } from "@slipway/resources";
import { generate } from "selfsigned";
import { credentialsOf } from "./cluster-credentials.ts";

const { cert, private: key } = await generate([{ name: "commonName", value: "test" }], { keyType: "ec" });
const pair = { "tls.crt": cert, "tls.key": key };

function credentials(
  values: Record<string, string>,
  { apiMaster = "https://127.0.0.1:6443", skip = "" } = {},
) {
  const data = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, Buffer.from(value).toString("base64")]),
  );
  const metadata = { namespace: "ns", name: "east", annotations: { [SKIP_TLS_VERIFY_ANNOTATION]: skip } };
  return credentialsOf({ spec: { apiMaster } } as Cluster, { metadata, data } as unknown as Secret);
}

test("a token wins over a certificate, and never skips verification", async () => {
  expect(await credentials({ token: "abc", "ca.crt": cert, ...pair }, { skip: "true" }).access()).toEqual({
    headers: { Authorization: "Bearer abc" },
    tls: { ca: cert.trim(), lookup: expect.any(Function) },
  });
});

test.each([
  ["true", false],
  ["1", false],
  ["false", true],
  ["yes", true],
])("with a certificate, skip-verify %j verifies: %s", async (skip, rejectUnauthorized) => {
  expect((await credentials(pair, { skip }).access()).tls).toEqual({
    cert: cert.trim(),
    key: key.trim(),
    rejectUnauthorized,
    lookup: expect.any(Function),
  });
});

test("only a new address or new credentials make a new connection", () => {
  const { fingerprint } = credentials({ token: "abc" });
  expect(
    credentials({ token: "\uFEFFabc\r\n", note: "x" }, { apiMaster: "127.0.0.1:6443" }).fingerprint,
  ).toBe(fingerprint);
  expect(credentials({ token: "abd" }).fingerprint).not.toBe(fingerprint);
  expect(credentials({ token: "abc" }, { apiMaster: "127.0.0.1:6444" }).fingerprint).not.toBe(fingerprint);
});

test.each<[Record<string, string>, string]>([
  [{ "tls.crt": "hunter2" }, 'needs the key "token", or both "tls.crt" and "tls.key"'],
  [{ token: "hunter2\nHost: x" }, 'has a "token" that is empty or not one word of ASCII'],
  [{ token: "abc", "ca.crt": "hunter2" }, 'has a "ca.crt" that is not a PEM certificate'],
  [
    { "tls.crt": "hunter2", "tls.key": "hunter2" },
    'has a "tls.crt" and "tls.key" that are not a PEM certificate and its key',
  ],
])("%j is refused without being quoted", (values, message) => {
  expect(() => credentials(values)).toThrow(new RegExp(`^Secret "ns/east" ${message}$`));
});

test.each(["", "http://127.0.0.1", "https://me:hunter2@127.0.0.1"])(
  "the address %j is refused",
  (apiMaster) => {
    expect(() => credentials({ token: "abc" }, { apiMaster })).toThrow("must be an https:// URL");
  },
);
