import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { TerminalError } from "../../model/terminal-error.ts";
import { makeDirectory, prepareFile, statOf, walk } from "../workspace/files.ts";
import { defineStep } from "../step.ts";
import { nonEmpty } from "./fields.ts";
import { ignoreTask } from "./tasks.ts";

export const copy = defineStep({
  isLocal: true,
  config: z.strictObject({ inPath: nonEmpty, outPath: nonEmpty, ignore: z.string().optional() }),
  async run({ inPath, outPath, ignore = "" }, { workspace, offload, signal }) {
    const source = await workspace.resolve(inPath);
    const stats = await statOf(source);
    if (!stats) throw new TerminalError(`${inPath} does not exist`);

    const destination = await workspace.resolve(outPath);
    const ignored =
      ignore && stats.isDirectory() ? await offload(ignoreTask, { dir: source, rules: ignore }) : undefined;
    const inside = stats.isDirectory()
      ? await walk(source, ({ path }) => join(source, path) === destination || ignored?.has(path) === true)
      : [];
    for (const { path, type } of [{ path: "", type: stats }, ...inside]) {
      signal.throwIfAborted();
      // Each is resolved by itself, since the destination may hold links of its own.
      const target = join(workspace.display(destination), path);
      if (type.isDirectory()) await makeDirectory(workspace, target);
      else if (type.isFile()) await copyFile(join(source, path), await prepareFile(workspace, target));
    }
    return { status: "Succeeded" };
  },
});
