import { existsSync, rmSync, statSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { WorkDirs } from "./work-dirs.ts";

async function sealedAt(step: number) {
  const dirs = new WorkDirs(scratchDir());
  const workspace = await dirs.create("uid");
  await dirs.seal("uid", workspace, step);
  return { dirs, workspace };
}

test("sealed files are private, and are trusted once: a kill after that may have left them half written", async () => {
  const { dirs, workspace } = await sealedAt(2);
  expect(statSync(workspace.root).mode & 0o077).toBe(0);
  expect(await dirs.reopen("uid", 2, undefined)).toEqual(workspace);
  expect(await dirs.reopen("uid", 2, undefined)).toBeUndefined();
  expect((await dirs.create("uid")).root).not.toBe(workspace.root);
  expect(existsSync(workspace.root)).toBe(false);
});

test("files from another step, or that are gone, are not trusted", async () => {
  const { dirs, workspace } = await sealedAt(2);
  expect(await dirs.reopen("uid", 3, undefined)).toBeUndefined();
  rmSync(workspace.root, { recursive: true });
  expect(await dirs.reopen("uid", 2, workspace)).toBeUndefined();
});
