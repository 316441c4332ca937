import { createWriteStream } from "node:fs";
import { lstat, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { z } from "zod";
import { TerminalError } from "../../model/terminal-error.ts";
import { nonEmpty } from "../files/fields.ts";
import { ignoreTask } from "../files/tasks.ts";
import { defineStep, type StepContext } from "../step.ts";
import { prepareFile, statOf, walk, withFileName } from "../workspace/files.ts";
import { withTemporaryDir } from "../workspace/temporary.ts";
import { Tally } from "./limits.ts";

/** With no owners, times or disk order in it, the same files give the same archive, and so no needless commit. */
const REPRODUCIBLE = { portable: true, mtime: new Date(0), noDirRecurse: true };

export const tar = defineStep({
  isLocal: true,
  config: z.strictObject({
    inPath: nonEmpty,
    outPath: nonEmpty,
    ignore: z.string().optional(),
    gzip: z.boolean().optional(),
  }),
  async run({ inPath, outPath, ignore, gzip }, context) {
    const { workspace, signal } = context;
    const source = await workspace.resolve(inPath);
    const stats = await statOf(source);
    if (!stats) throw new TerminalError(`${inPath} does not exist`);
    const destination = await prepareFile(workspace, outPath);
    if (destination === source) throw new TerminalError("inPath and outPath are the same file");

    const cwd = stats.isDirectory() ? source : dirname(source);
    const paths = stats.isDirectory()
      ? await pathsIn(source, ignore, destination, context)
      : [basename(source)];
    const tally = new Tally();
    for (const path of paths) {
      const entry = await lstat(join(cwd, path));
      withFileName(inPath, () => tally.add(entry.isFile() ? entry.size : 0));
    }

    const { Pack } = await import("tar");
    await withTemporaryDir(workspace, async (dir) => {
      // `create` would take a name that starts with `@` for an archive to copy from.
      const pack = new Pack({ ...REPRODUCIBLE, cwd, strict: true, preservePaths: true });
      for (const path of paths) pack.add(path);
      const file = createWriteStream(join(dir, "archive"));
      await (gzip
        ? pipeline(pack.end(), createGzip(), file, { signal })
        : pipeline(pack.end(), file, { signal }));
      await rename(file.path, destination);
    });
    return { status: "Succeeded" };
  },
});

async function pathsIn(
  dir: string,
  rules: string | undefined,
  archive: string,
  { offload }: StepContext,
): Promise<string[]> {
  const ignored = rules ? await offload(ignoreTask, { dir, rules }) : new Set();
  const entries = await walk(dir, ({ path }) => ignored.has(path) || join(dir, path) === archive);
  return entries.map(({ path }) => path).sort();
}
