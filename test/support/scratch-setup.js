import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureBundled } from "../../scripts/bundle.js";
import stopSandboxes from "./global-teardown.js";

export default async function prepareScratch() {
  // Suites that run together each call this.
  if (process.env.TEST_SCRATCH) return;
  // The API server uses about a tenth less CPU when it collects garbage less often.
  process.env.GOGC ??= "300";
  // No load balancer follows a sandbox, so only the tests of that wait need it.
  process.env.SLIPWAY_ALB_SETTLE_SECONDS ??= "0";
  process.env.TEST_CLI = await ensureBundled("slipway");
  process.env.TEST_SCRATCH = mkdtempSync(join(tmpdir(), "slipway-test-"));
  // Jest skips its teardown when it is interrupted, and a sandbox outlives the process that started it.
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => {
      stopSandboxes();
      process.exit(1);
    });
}
