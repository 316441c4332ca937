import { join } from "node:path";
import { TerminalError } from "../../../model/terminal-error.ts";
import { exists } from "../../workspace/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export async function kustomizationIn(workspace: Workspace, dir: string): Promise<string> {
  const found: string[] = [];
  for (const name of ["kustomization.yaml", "kustomization.yml", "Kustomization"]) {
    if (await exists(workspace, join(dir, name))) found.push(join(dir, name));
  }
  const [file, another] = found;
  if (!file) throw new TerminalError(`${dir} has no kustomization.yaml`);
  if (another) throw new TerminalError(`${dir} has more than one kustomization file`);
  return file;
}
