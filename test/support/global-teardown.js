import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Also stops the sandboxes of tests that died before they could. `TEST_KEEP=1` keeps the logs. */
export default function stopSandboxes() {
  const { TEST_SCRATCH: scratch, TEST_KEEP: keep } = process.env;
  if (!existsSync(scratch)) return;
  // A guide starts its sandbox one level down, in its own TMPDIR.
  for (const dir of [scratch, ...foldersIn(scratch)]) stopSandboxesIn(dir);
  if (keep) console.error(`Logs are in ${scratch}`);
  else rmSync(scratch, { recursive: true, force: true });
}

export function sandboxesIn(parent) {
  return foldersIn(parent).filter((dir) => existsSync(join(dir, ".slipway-sandbox")));
}

export function stopSandboxesIn(parent) {
  for (const dir of sandboxesIn(parent))
    spawnSync(process.execPath, [process.env.TEST_CLI, "sandbox", "down", "--dir", dir]);
}

function foldersIn(parent) {
  return readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(parent, name));
}
