import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Workspace } from "./workspace.ts";

/** A private directory that lasts for one call. What is made there can be renamed into place once it is whole. */
export async function withTemporaryDir<T>(
  workspace: Workspace,
  use: (dir: string) => Promise<T>,
): Promise<T> {
  const dir = await mkdtemp(join(workspace.privateDir, "step-"));
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
