import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratchWorkspace } from "./scratch.ts";

export const link = (target: string) => ({ target });

/** A workspace with these files and links. A path that starts with `../` is a canary outside it. */
export async function workspaceWith(files) {
  const workspace = await scratchWorkspace();
  for (const [path, contents] of Object.entries(files)) {
    const file = join(workspace.root, path);
    mkdirSync(dirname(file), { recursive: true });
    if (contents.target) symlinkSync(contents.target, file);
    else writeFileSync(file, typeof contents === "function" ? contents(dirname(workspace.root)) : contents);
  }
  return workspace;
}

/** The text of each regular file under a directory of the workspace. */
export function filesIn(workspace, dir = ".") {
  const under = (path) =>
    readdirSync(join(workspace.root, dir, path), { withFileTypes: true }).flatMap((entry) => {
      const name = join(path, entry.name);
      if (entry.isDirectory()) return under(name);
      return entry.isFile() ? [[name, readFileSync(join(workspace.root, dir, name), "utf8")]] : [];
    });
  return Object.fromEntries(under(""));
}
