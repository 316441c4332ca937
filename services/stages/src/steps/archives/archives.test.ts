import { execFileSync } from "node:child_process";
import {
  chmodSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import { Header, Pax } from "tar";
import { runStep } from "../testing/run-step.ts";
import { filesIn, link, workspaceWith } from "../workspace/testing/tree.ts";
import { Tally } from "./limits.ts";
import { tar } from "./tar.ts";
import { untar } from "./untar.ts";

const file = (path, text = "x", more = {}) => ({ path, type: "File", text, ...more });
const symlink = (path, linkpath) => ({ path, type: "SymbolicLink", linkpath });
const hardLink = (path, linkpath) => ({ path, type: "Link", linkpath });

/** Writes the entries as they are given, which no tar program would. */
function archiveOf(entries) {
  const blocks = entries.flatMap(({ text = "", ...fields }) => {
    const header = new Header({ size: text.length, mode: 0o644, mtime: new Date(0), ...fields });
    const extension = header.encode() ? [new Pax({ path: fields.path }).encode()] : [];
    return [...extension, header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, "\0"))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

const unpack = (workspace, config = {}) =>
  runStep(untar, { inPath: "in", outPath: "out", ...config }, { workspace });
const pack = (workspace, config = {}) =>
  runStep(tar, { inPath: "src", outPath: "in", ...config }, { workspace });
const systemTar = ({ root }, ...args) =>
  execFileSync("tar", args, { cwd: root, encoding: "utf8", env: { ...process.env, LC_ALL: "C.UTF-8" } });

describe("untar", () => {
  test.each(["gnu", "pax"])("reads what the system's tar writes in the %s format", async (format) => {
    const files = { [`${"long/".repeat(60)}é.yaml`]: "a", "run.sh": "b", empty: "" };
    const sources = Object.entries({ ...files, link: link("run.sh") }).map(([path, text]) => [
      `src/${path}`,
      text,
    ]);
    const workspace = await workspaceWith({ ...Object.fromEntries(sources), "out/old": "gone" });
    chmodSync(join(workspace.root, "src/run.sh"), 0o6777);
    systemTar(workspace, "-czf", "in", `--format=${format}`, "-C", "src", ".");

    expect(await unpack(workspace)).toEqual({ status: "Succeeded" });
    expect(filesIn(workspace, "out")).toEqual(files);
    expect(readlinkSync(join(workspace.root, "out/link"))).toBe("run.sh");
    expect(statSync(join(workspace.root, "out/run.sh")).mode & 0o7122).toBe(0o100);
    expect(readdirSync(workspace.privateDir)).toEqual([]);
  });

  test.each([
    [{ stripComponents: 1 }, ["a.md", "a.yaml", "docs/b.yaml"]],
    [{ stripComponents: 2 }, ["b.yaml"]],
    [{ stripComponents: 1, ignore: "# no docs\r\n*.md\r\n/docs/\r\n" }, ["a.yaml"]],
    [{ ignore: "*.*\n!b.yaml" }, ["app/docs/b.yaml", "top"]],
  ])("%j gives %j", async (config, names) => {
    const entries = ["top", "app/a.yaml", "app/a.md", "app/docs/b.yaml"].map((path) => file(path, path));
    const workspace = await workspaceWith({ in: archiveOf(entries) });
    await unpack(workspace, config);
    const files = Object.entries(filesIn(workspace, "out"));
    expect(files.map(([name]) => name).sort()).toEqual(names);
    expect(files.filter(([name, text]) => !text.endsWith(name))).toEqual([]);
  });

  test("a hard link becomes a copy, and a later entry replaces an earlier one", async () => {
    const entries = [file("a", "old"), hardLink("b", "./a"), hardLink("c", "a"), file("a", "new")];
    const workspace = await workspaceWith({ in: archiveOf(entries) });
    await unpack(workspace);
    expect(filesIn(workspace, "out")).toEqual({ a: "new", b: "old", c: "old" });
    expect(statSync(join(workspace.root, "out/b")).nlink).toBe(1);
  });

  test.each([
    ["a link that leads up", [symlink("bad", "../in")], "bad"],
    ["an absolute link", [symlink("bad", "/canary")], "bad"],
    ["a link that leads up through another", [symlink("d/up", ".."), symlink("bad", "d/up/..")], "bad"],
    ["a link into .git", [symlink("bad", ".git/config")], "bad"],
    ["a hard link to a file outside", [hardLink("bad", "../../canary")], "bad"],
    ["a device", [{ path: "bad", type: "CharacterDevice" }], "bad"],
    ["a pipe", [{ path: "bad", type: "FIFO" }], "bad"],
    ["git's directory", [file(".Git/config"), file(".Git/hooks/a")], ".Git"],
  ])("leaves out %s, and says so", async (_name, entries, name) => {
    const workspace = await workspaceWith({
      "../canary": "secret",
      in: archiveOf([...entries, file("good")]),
    });
    expect((await unpack(workspace)).message).toBe(`left out as unsafe or special: ${name}`);
    expect(readdirSync(join(workspace.root, "out"))).not.toContain(name);
    expect(filesIn(workspace, "out")).toEqual({ good: "x" });
  });

  const whole = archiveOf([file("a", "x".repeat(2000))]);
  const mebibyte = gzipSync(Buffer.alloc(1 << 20));
  test.each([
    ["..", archiveOf([file("a/../../../canary")]), "leads outside outPath"],
    [".. in a long name", archiveOf([file(`../${"a".repeat(200)}`)]), "leads outside outPath"],
    ["an absolute path", archiveOf([file("/canary")]), "leads outside outPath"],
    ["a file behind a link", archiveOf([symlink("a", "."), file("a/b")]), "both a directory and a file"],
    ["a name that is too long", archiveOf([file("a".repeat(256))]), "is too long"],
    ["a file that is too large", archiveOf([file("a", "", { size: 101 << 20 })]), "more than 100 MiB"],
    [
      "hard links that add up to too much",
      archiveOf([
        file("a", "x".repeat(1 << 20)),
        ...Array.from({ length: 100 }, (_, n) => hardLink(`${n}`, "a")),
      ]),
      "more than 100 MiB",
    ],
    ["a bomb", Buffer.concat(Array(201).fill(mebibyte)), "decompresses to more than 200 MiB"],
    ["two layers of gzip", gzipSync(gzipSync(whole)), "not a whole tar archive"],
    ["a cut archive", whole.subarray(0, 1024), "not a valid tar archive"],
    ["a cut gzip stream", gzipSync(whole).subarray(0, 40), "unexpected end of file"],
    ["a web page", "<html>", "not a whole tar archive"],
    ["text of a block's length", "x".repeat(1024), "not a valid tar archive"],
    ["an empty file", "", "not a valid tar archive"],
    ["nothing to extract", archiveOf([{ path: "./", type: "Directory" }]), "nothing to extract"],
  ])("refuses %s, and changes nothing", async (_name, archive, why) => {
    const workspace = await workspaceWith({ "../canary": "secret", in: archive, "out/old": "kept" });
    const message = expect.stringMatching(new RegExp(`^in: .*${why}`));
    await expect(unpack(workspace)).rejects.toMatchObject({ name: "TerminalError", message });
    expect(Object.keys(filesIn(workspace, "..")).sort()).toEqual(["canary", "files/in", "files/out/old"]);
    expect(filesIn(workspace, "..").canary).toBe("secret");
  });

  test.each([
    [{ outPath: "." }, "cannot be the working directory"],
    [{ outPath: "in" }, "in is a file"],
    [{ outPath: "away" }, "leaves the working directory"],
    [{ inPath: "away" }, "leaves the working directory"],
    [{ inPath: "gone" }, "gone does not exist"],
  ])("refuses %j", async (config, why) => {
    await expect(unpack(await workspaceWith({ in: whole, away: link("..") }), config)).rejects.toThrow(why);
  });
});

describe("tar", () => {
  const tree = {
    "../canary": "secret",
    "src/z/é.yaml": "a",
    "src/@at": "b",
    "src/c:d": "c",
    "src/notes.md": "d",
    "src/.git/config": "e",
    "src/away": link("../../canary"),
  };

  test.each([false, true])("with gzip %s, the system's tar reads it", async (gzip) => {
    const workspace = await workspaceWith(tree);
    await pack(workspace, { gzip, ignore: "*.md" });
    expect(readFileSync(join(workspace.root, "in"))[0] === 0x1f).toBe(gzip);
    expect(systemTar(workspace, "-tf", "in")).toBe("@at\naway\nc:d\nz/\nz/é.yaml\n");
    expect(systemTar(workspace, "-xOf", "in")).toBe("bca");
  });

  test("the same files give the same bytes, also when the archive is among them", async () => {
    const workspace = await workspaceWith(tree);
    async function packed() {
      await pack(workspace, { outPath: "src/all.tgz", gzip: true });
      return readFileSync(join(workspace.root, "src/all.tgz"));
    }
    const first = await packed();
    for (const path of ["src/z", "src/@at"]) utimesSync(join(workspace.root, path), 1e9, 1e9);
    expect(await packed()).toEqual(first);
  });

  test("one file is stored under its own name", async () => {
    const workspace = await workspaceWith(tree);
    await pack(workspace, { inPath: "src/z/é.yaml" });
    await unpack(workspace);
    expect(filesIn(workspace, "out")).toEqual({ "é.yaml": "a" });
  });

  test.each([
    [{ inPath: "gone" }, "gone does not exist"],
    [{ inPath: "src/away" }, "leaves the working directory"],
    [{ outPath: "src/away" }, "leaves the working directory"],
    [{ outPath: "src" }, "src is a directory"],
    [{ inPath: "large", outPath: "large" }, "the same file"],
    [{ inPath: "." }, "more than 100 MiB"],
  ])("refuses %j", async (config, why) => {
    const workspace = await workspaceWith({ ...tree, large: "" });
    truncateSync(join(workspace.root, "large"), 101 << 20);
    await expect(pack(workspace, config)).rejects.toThrow(why);
  });
});

test("an archive has at most 50,000 entries", () => {
  const tally = new Tally();
  for (let count = 0; count < 50_000; count++) tally.add(0);
  expect(() => tally.add(0)).toThrow("more than 50000 files");
});
