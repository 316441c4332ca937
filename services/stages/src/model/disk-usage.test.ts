import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { diskUsage } from "./disk-usage.ts";
import { scratchDir } from "./testing/scratch-dir.ts";

test.each<[string, (dir: string) => void]>([
  ["a few files", () => {}],
  ["many files", (dir) => Array.from({ length: 400 }, (_, name) => writeFileSync(join(dir, `${name}`), "x"))],
  ["a symbolic link", (dir) => symlinkSync("sub", join(dir, "link"))],
  ["a hard link", (dir) => linkSync(join(dir, "sub/file"), join(dir, "link"))],
  ["a name that is not UTF-8", (dir) => writeFileSync(Buffer.from(`${dir}/\xff`, "latin1"), "x")],
])("counts as du does, with %s", async (_name, add) => {
  const dir = scratchDir();
  mkdirSync(join(dir, "sub"));
  writeFileSync(join(dir, "sub/file"), Buffer.alloc(100_000, 1));
  add(dir);
  const kibibytes = Number.parseInt(execFileSync("du", ["-sk", dir], { encoding: "utf8" }));
  expect(Math.ceil((await diskUsage([dir], undefined)) / 1024)).toBe(kibibytes);
});
