import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Also stops the sandboxes of tests that died before they could. `TEST_KEEP=1` keeps the logs. */
export default function stopSandboxes() {
  const { TEST_CLI: cli, TEST_SCRATCH: scratch, TEST_KEEP: keep } = process.env;
  if (!existsSync(scratch)) return;
  for (const dir of readdirSync(scratch).map((name) => join(scratch, name)))
    if (existsSync(join(dir, ".slipway-sandbox")))
      spawnSync(process.execPath, [cli, "sandbox", "down", "--dir", dir]);
  if (keep) console.error(`Logs are in ${scratch}`);
  else rmSync(scratch, { recursive: true, force: true });
}
