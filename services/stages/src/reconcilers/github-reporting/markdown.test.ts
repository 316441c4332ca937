import { expect, test } from "@jest/globals";
import { code, escaped, linked } from "./markdown.ts";

test.each(["", "it was denied", 'Deployment "web" exceeded its deadline (600 seconds).'])(
  "%j stays as it is",
  (text) => {
    expect(escaped(text)).toBe(text);
  },
);

test.each([
  "ask @octocat",
  "&#64;acme/team",
  "fixes #1",
  "GH-1",
  "acme/shop#1",
  "JIRA-123",
  "a1b2c3d4",
  "[a](b)",
  "![a](b)",
  "https://example.com",
  "www.example.com",
  "me@example.com",
  "<img src=x>",
  "<!--",
  ":tada:",
  "$x$",
  "**a**",
  "a\\",
])("%j becomes code", (text) => {
  expect(escaped(text)).toBe(`\`${text}\``);
});

test.each([
  ["a` @octocat `b", "`a' @octocat 'b`"],
  ["```", "`'''`"],
  ["a\r\n\r\n# b\u2028c\0d\u202Ee", "`a # b c d e`"],
  ["\n", "` `"],
])("%j cannot leave its code", (text, expected) => {
  expect(code(text)).toBe(expected);
});

test.each([
  ["gh-1", undefined, "`gh-1`"],
  ["www.example.com", undefined, "`www.example.com`"],
  ["shop", "https://cd.example.com/a)(`b", "[shop](https://cd.example.com/a%29%28%60b)"],
  ["a](b)", "https://cd.example.com", "[`a](b)`](https://cd.example.com)"],
])("the name %j at %j makes no other link", (name, url, expected) => {
  expect(linked(name, url)).toBe(expected);
});
