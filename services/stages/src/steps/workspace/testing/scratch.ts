import { scratchDir } from "../../../model/testing/scratch-dir.ts";
import { Workspace } from "../workspace.ts";

export async function scratchWorkspace() {
  const workspace = new Workspace(scratchDir());
  await workspace.create();
  return workspace;
}
