import { expect, test } from "@jest/globals";
import { parseSpec } from "./spec.ts";
import { selectTags } from "./tags.ts";

const image = (fields = {}) => ({ image: { repoURL: "example.com/web", ...fields } });
const git = (fields = {}) => ({ git: { repoURL: "https://example.com/web", ...fields } });
const chart = (fields = {}) => ({ chart: { repoURL: "http://localhost:1", name: "web", ...fields } });

test("blanks take the defaults, and one address can serve several kinds and charts", () => {
  const charts = [chart(), chart({ name: "db" }), chart({ repoURL: "http://localhost:2" })];
  expect(
    parseSpec({ subscriptions: [image({ constraint: "" }), git({ branch: null }), ...charts] }),
  ).toMatchObject({
    intervalMs: 300_000,
    isAutomatic: true,
    images: [{ imageSelectionStrategy: "SemVer", discoveryLimit: 20, strictSemvers: true }],
    git: [{ commitSelectionStrategy: "NewestFromBranch" }],
    charts: [{}, {}, {}],
  });
});

test.each([
  ["1h30m", { intervalMs: 5_400_000 }],
  ["0s", { intervalMs: 300_000 }],
  ["1ms", { intervalMs: 1000 }],
  ["5", { error: "spec.interval: must be a duration such as 90s, 10m or 1h30m; this has no unit" }],
  ["-5m", { error: "spec.interval: must not be negative" }],
])("the interval %s", (interval, expected) => {
  expect(parseSpec({ interval, subscriptions: [image()] })).toMatchObject(expected);
});

test.each([
  [[], "subscriptions: must not be empty"],
  [[{}], "[0]: must have exactly one of"],
  [[{ ...image(), ...git() }], "[0]: must have exactly one of"],
  [[{ name: "web" }], "[0]: must have exactly one of"],
  ...["Web", "-web", "a.b", "a".repeat(64)].map((name) => [
    [{ name, ...image() }],
    "[0].name: must be up to 63",
  ]),
  [
    [{ name: "web", ...image() }, chart(), { name: "web", ...git() }],
    "[2].name: is also the name of subscriptions[0]",
  ],
  [
    [
      { name: "a", ...image() },
      { name: "b", ...image() },
    ],
    "same repository",
  ],
  [[{ s3: {} }], '"s3" is not supported'],
  [[{ image: {} }], "image.repoURL: is required"],
  [[image({ constrant: "^1" })], "constrant"],
  [[image({ constraint: 1.1 })], "put it in quotes"],
  ...["latest", "^1 ||", ">=1,,<2", "1.2.3.4", "><1"].map((constraint) => [
    [image({ constraint })],
    "not a version constraint",
  ]),
  [[image({ imageSelectionStrategy: "Digest" })], "constraint: is required"],
  [[image({ imageSelectionStrategy: "Digest", constraint: "../x" })], "name of a tag"],
  [[image({ imageSelectionStrategy: "Newest" })], "NewestBuild"],
  [[image({ discoveryLimit: 101 })], "discoveryLimit"],
  [[image({ platform: "arm64" })], "OS/ARCH"],
  [[image({ allowTagsRegexes: ["("] })], "allowTagsRegexes[0]"],
  [[git({ repoURL: "file:///etc" })], "must be an http(s)://"],
  [[git({ repoURL: "https://bot:hunter2@example.com/web" })], "must not hold a password"],
  [[chart({ name: undefined })], "chart.name: is required"],
  [[chart({ repoURL: "oci://example.com/web" })], "must be empty with an oci://"],
  [
    [git(), git({ repoURL: "https://example.com/Web.git" })],
    "[1]: names the same repository as subscriptions[0]",
  ],
  [[image({ repoURL: "nginx" }), image({ repoURL: "docker.io/library/nginx" })], "same repository"],
])("%j is refused", (subscriptions, error) => {
  expect(parseSpec({ subscriptions })).toEqual({ error: expect.stringContaining(error) });
});

test.each([
  [{}, "1.10.0 1.10.0-rc.10 1.10.0-rc.2 v1.9.0 1.9.0"],
  [{ strictSemvers: false, constraint: ">1.9" }, "2 1.011.0 1.10.0"],
  [{ semverConstraint: "~1.9" }, "v1.9.0 1.9.0"],
  [{ allowTagsRegexes: ["rc", "^v"], ignoreTagsRegexes: ["2$"] }, "1.10.0-rc.10 v1.9.0"],
  [{ allowTags: "9", ignoreTags: ["1.9.0", "v1.9"] }, "v1.9.0"],
  [{ imageSelectionStrategy: "Lexical", ignoreTagsRegexes: ["^1"] }, "v1.9.0 latest 2"],
])("%j selects %s", (fields, expected) => {
  const tags = "1.9.0 latest 1.10.0-rc.2 2 1.10.0 v1.9.0 1.011.0 1.10.0-rc.10".split(" ");
  expect(selectTags(tags, parseSpec({ subscriptions: [image(fields)] }).images[0]).join(" ")).toBe(expected);
});
