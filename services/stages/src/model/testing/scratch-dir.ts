import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "@jest/globals";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "slipway-stages-test-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** An empty directory, removed when the test file ends. */
export function scratchDir() {
  return mkdtempSync(join(scratch, "d"));
}
