import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { run } from "@slipway/programs";

/** Removes a directory, if it exists. Node's own `rm` costs the main thread several calls for each file. */
export async function removeTree(dir: string): Promise<void> {
  if (!existsSync(dir)) return;
  // A program that was killed may still be adding files.
  await run("rm", ["-rf", "--", dir]).catch(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));
}
