import { expect, test } from "@jest/globals";
import { SecretMasker } from "@slipway/http";
import type { MeasureResponse } from "./provider-kit/reply.ts";
import { type Report, sanitized } from "./report.ts";

const masked = (report: Report, secrets: string[]) => sanitized(report, new SecretMasker(secrets));

const report = (response: Partial<MeasureResponse>): Report => ({
  metricName: "rate",
  ordinal: 1,
  startedAt: 0,
  receivedAt: 0,
  response: { phase: "Error", ...response },
});

test.each<[string, string[], string, string]>([
  ["as it is, every time", ["s3cret"], "s3cret or s3cret", "***** or *****"],
  ["without its final newline", ["s3cret\n"], "Bearer s3cret!", "Bearer *****!"],
  ["in a URL", ["a b/c"], "?x=a%20b%2Fc /a%20b/c", "?x=***** /*****"],
  ["in a form", ["a b(~)"], "a+b%28%7E%29 a+b%28~%29", "***** *****"],
  ["in JSON", ['a"<b'], String.raw`"a\"<b" "a\"\u003cb"`, '"*****" "*****"'],
  ["in base64", ["s3cret"], "czNjcmV0", "*****"],
  ["when it contains another", ["abc", "abcdef"], "abcdef", "*****"],
  ["not at all when it is empty", ["", "\n"], "plain text", "plain text"],
])("hides a secret %s", (_name, secrets, message, expected) => {
  expect(masked(report({ message }), secrets).response.message).toBe(expected);
});

test("covers values and metadata, but not the way back to a Job", () => {
  const response = { value: "a", metadata: { "key-a": "a" }, locator: { "job-name": "a" } };
  expect(masked({ ...report(response), metricMetadata: { query: "a" } }, ["a"])).toMatchObject({
    metricMetadata: { query: "*****" },
    response: { value: "*****", metadata: { "key-*****": "*****" }, locator: { "job-name": "a" } },
  });
});

test("shortens a long text without leaving half a secret at the cut", () => {
  const value = `${"x".repeat(8187)}s3cret-token${"y".repeat(100)}`;
  expect(masked(report({ value }), ["s3cret-token"]).response.value).toBe(`${"x".repeat(8187)}*****…`);
});
