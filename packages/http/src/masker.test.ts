import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { SecretMasker } from "./masker.ts";

test.each([
  ["as it is", "a <b>!\n"],
  ["trimmed", "a <b>!"],
  ["in a URL", "a%20%3Cb%3E!"],
  ["in a form", "a+%3Cb%3E%21"],
  ["in JSON", String.raw`a <b>!\n`],
  ["in Go's JSON", String.raw`a \u003cb\u003e!`],
  ["in base64", btoa("a <b>!")],
])("masks a secret %s", (_name, text) => {
  expect(new SecretMasker(["a <b>!\n"]).mask(`[${text}]`)).toBe("[*****]");
});

test("masks the longer of two overlapping secrets whole", () => {
  expect(new SecretMasker(["abc", "abcdef", "", undefined]).mask("abcdef abc")).toBe("***** *****");
});

test("masks a short secret only where it is the whole text", () => {
  const masker = new SecretMasker({ pin: 42 }, { minLength: 4 });
  expect(masker.maskData({ 42: [42, "42", "x42"] })).toEqual({ "*****": ["*****", "*****", "x42"] });
});

const SECRET = `p/é"ss'<word>?-0123456789`;

test.each([
  ["in JSON inside JSON", JSON.stringify(JSON.stringify(SECRET))],
  ["in Python's JSON", String.raw`p/\u00e9\"ss'<word>?-0123456789`],
  ["in PHP's JSON", String.raw`p\/\u00e9\"ss'<word>?-0123456789`],
  ["in a web page", "p/é&quot;ss&#39;&lt;word&gt;?-0123456789"],
  ["with lower-case percent escapes", "p%2f%c3%a9%22ss%27%3cword%3e%3f-0123456789"],
])("masks a secret %s", (_name, text) => {
  expect(new SecretMasker(SECRET).mask(`[${text}]`)).toMatch(/^\[["\\]*\*{5}["\\]*\]$/);
});

test.each(["a", "ab", "abc"])("masks a password in the Basic credentials of the user %s", (user) => {
  const credentials = Buffer.from(`${user}:${SECRET}`).toString("base64");
  expect(new SecretMasker(SECRET).mask(credentials)).toMatch(/^.{0,6}\*{5}.{0,4}$/);
});

test("masks all of two secrets that overlap in part", () => {
  expect(new SecretMasker(["abcd", "cdef"]).mask("[abcdef]")).toBe("[*****]");
});

test.each([
  ["0123456789", "0123456789"],
  ["0123456789a", "0123456789…"],
  ["012345678😀", "012345678…"],
  ["01hunter2hunter2", "01*****"],
  ["01hunter2hunter2 and more", "01*****…"],
  ["012345678hunter2hunter2", "012345678*…"],
])("masks %s and keeps ten characters", (text, expected) => {
  expect(new SecretMasker("hunter2hunter2").mask(text, 10)).toBe(expected);
});

test("no part of a secret is left where a text is cut, even if it was first cut at the masker's reach", () => {
  const parts = fc.array(fc.constantFrom("x", "xxxxx", "SECRETSECRETS", "TOP"), { maxLength: 12 });
  const masker = new SecretMasker(["SECRETSECRETS", "TOP"]);
  const property = fc.property(parts, fc.nat(40), (list, maxLength) => {
    const masked = masker.mask(list.join(""), maxLength);
    expect(masked).toMatch(new RegExp(`^[x*]{0,${maxLength}}…?$|^\\*{5}$`));
    expect(masker.mask(list.join("").slice(0, masker.reach(maxLength)), maxLength)).toBe(masked);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
