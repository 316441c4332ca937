import { expect, test } from "@jest/globals";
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
