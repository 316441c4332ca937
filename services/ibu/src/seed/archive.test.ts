import { expect, test } from "@jest/globals";
import { deleteFromEtc, escapeIn, parseEntry } from "./archive.ts";

const IN_ETC = { within: "etc", symlinks: true };
const containing = (text) => text && expect.stringContaining(text);
const onDisk = async (path) => path === "etc/shipped-link";
const entries = (...specs) =>
  specs.map((spec) => spec.split(" ")).map(([type, path, target]) => ({ type, path, target }));

test.each([
  ["files and folders", ["d ./", "d etc/", "- ./etc/a", "h etc/b etc/a"], undefined],
  ["a link that points anywhere", ["l etc/localtime /usr/share/zoneinfo/UTC"], undefined],
  ["a file in place of a link", ["- etc/shipped-link"], undefined],
  ["a name that only starts with dots", ["- etc/..data"], undefined],
  ["a climb", ["- etc/../usr/a"], "leaves its directory"],
  ["an absolute path", ["- /etc/a"], "leaves its directory"],
  ["another top folder", ["- usr/bin/sh"], "leaves its directory"],
  ["a link in place of the top folder", ["l etc /"], "replaces its directory"],
  ["a write through its own link", ["l etc/a /", "- etc/./a//b"], 'goes through the link "etc/a"'],
  ["a write through a link on disk", ["- etc/shipped-link/a"], "goes through the link"],
  [
    "a write through a hard link to a link",
    ["l etc/a /", "h etc/b etc/a", "- etc/b/c"],
    'goes through the link "etc/b"',
  ],
  ["a hard link to the outside", ["h etc/a ../../secret"], "which leaves its directory"],
  ["a hard link through a link", ["l etc/a /", "h etc/b etc/a/secret"], "which goes through the link"],
  ["a device", ["b etc/sda"], "is not a plain file or folder"],
])("judges %s", async (_name, specs, error) => {
  expect(await escapeIn(entries(...specs), IN_ETC, onDisk)).toEqual(containing(error));
});

test("rejects any link among the image's own files", async () => {
  expect(await escapeIn(entries("l manifest.json /etc/shadow"), { symlinks: false }, onDisk)).toContain(
    "not a plain file",
  );
});

test.each([
  [
    String.raw`-rw-r--r-- 0/0  12 2025-01-01 00:00 "etc/caf\303\251 \"x\"\n"`,
    { path: 'etc/café "x"\n', size: 12 },
  ],
  [
    String.raw`lrwxrwxrwx 0/0   0 2025-01-01 00:00 "a\" -> \"b" -> "c"`,
    { type: "l", path: 'a" -> "b', target: "c" },
  ],
  [`hrw-r--r-- 0/0   0 2025-01-01 00:00 "a" link to "../b"`, { type: "h", target: "../b" }],
  [`brw-rw---- 0/6 8,0 2025-01-01 00:00 "sda"`, { type: "b", size: 0 }],
])("reads the listing %s", (line, expected) => {
  expect(parseEntry(line)).toMatchObject(expected);
});

test.each(["/etc", "/etc/", "/etc/.", "/etc/../usr", "/usr/lib", "../etc/a", "//etc/a"])(
  "rejects to delete %s",
  async (path) => {
    await expect(deleteFromEtc("/no-such-deployment", [path])).rejects.toThrow("leaves its directory");
  },
);
