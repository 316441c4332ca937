import { rename } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { fileDigest } from "../../model/file-digest.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { nonEmpty } from "../files/fields.ts";
import { prepareFile, statOf } from "./files.ts";
import { withTemporaryDir } from "./temporary.ts";
import type { Workspace } from "./workspace.ts";

export const MAX_DOWNLOAD_BYTES = 100 << 20;

/** The config fields that say where a download goes. */
export const DESTINATION = { outPath: nonEmpty, allowOverwrite: z.boolean().default(false) };

/** `fetch` fills a private file, which is moved to `outPath` only once it is whole. */
export async function download(
  workspace: Workspace,
  { outPath, allowOverwrite }: { readonly outPath: string; readonly allowOverwrite: boolean },
  fetch: (file: string) => Promise<void>,
): Promise<void> {
  const destination = await workspace.resolve(outPath);
  await withTemporaryDir(workspace, async (dir) => {
    const file = join(dir, "download");
    await fetch(file);
    await prepareFile(workspace, outPath);
    // The same contents may be an earlier attempt's.
    if (
      !allowOverwrite &&
      (await statOf(destination)) &&
      (await fileDigest(destination)) !== (await fileDigest(file))
    )
      throw new TerminalError(`${outPath} exists; set allowOverwrite to replace it`);
    await rename(file, destination);
  });
}
