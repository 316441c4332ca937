import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { TerminalError } from "../../model/terminal-error.ts";
import { statOf } from "../workspace/files.ts";
import { defineStep, type StepContext } from "../step.ts";
import { nonEmpty } from "./fields.ts";
import { globTask } from "./tasks.ts";

export const remove = defineStep({
  isLocal: true,
  config: z
    .strictObject({
      path: nonEmpty.optional(),
      paths: z.array(nonEmpty).min(1).optional(),
      pathsAreGlobs: z.boolean().optional(),
      strict: z.boolean().optional(),
    })
    .refine(({ path, paths }) => !path !== !paths, "needs either path or paths"),
  async run({ path, paths = [], pathsAreGlobs, strict }, context) {
    const doomed: string[][] = [];
    for (const wanted of path ? [path] : paths) {
      const found = await (pathsAreGlobs ? matching : named)(wanted, context);
      if (strict && found.length === 0) throw new TerminalError(`${wanted} does not exist`);
      doomed.push(found);
    }
    for (const file of doomed.flat()) await rm(file, { recursive: true, force: true });
    return { status: "Succeeded" };
  },
});

/** A symbolic link is deleted itself, and its target is left alone. */
async function named(path: string, { workspace }: StepContext): Promise<string[]> {
  const name = basename(path);
  const file = /^(\.\.|\.git)$/i.test(name)
    ? await workspace.resolve(path)
    : join(await workspace.resolve(dirname(path)), name);
  if (file === workspace.root) throw new TerminalError("the working directory itself cannot be deleted");
  return (await statOf(file)) ? [file] : [];
}

async function matching(glob: string, context: StepContext): Promise<string[]> {
  const { workspace, offload } = context;
  const parts = glob.split("/").filter(Boolean);
  const firstWild = parts.findIndex((part) => /[*?[{\\]/.test(part));
  if (firstWild < 0) return named(glob, context);

  const dir = await workspace.resolve(parts.slice(0, firstWild).join("/"));
  if (!(await statOf(dir))?.isDirectory()) return [];
  const query = { dir, glob: parts.slice(firstWild).join("/"), onlyDirectories: glob.endsWith("/") };
  return (await offload(globTask, query)).map((path) => join(dir, path));
}
