import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { describeWithSandbox, launch, succeeded } from "../support/index.ts";

/** Without the network guard, since npm has to reach its registry. */
const INSTALL = "NODE_OPTIONS= npm install";

describeWithSandbox("the package", () => {
  const scratch = () => mkdtempSync(join(process.env.TEST_SCRATCH!, "package-"));
  /** As a user's shell would run it: outside the checkout, and without what `npm test` has set. */
  const inShell = (dir: string, script: string, ...args: string[]) => {
    const env = Object.fromEntries(
      Object.keys(process.env)
        .filter((name) => /^npm_(?!config_(registry|cache|userconfig)$)/.test(name))
        .map((name) => [name, undefined]),
    );
    return succeeded(launch("sh", ["-ec", `cd "$0"; ${script}`, dir, ...args], { env }).finished);
  };

  test("packed, and installed globally, runs the demo", async () => {
    // The bundle is current, and other tests are running it.
    const script = `npm pack --ignore-scripts "$1"; ${INSTALL} --global --prefix=. slipway-*.tgz; bin/slipway demo --once`;
    expect(await inShell(scratch(), script, process.cwd())).toMatch(/promoted +1\.1.*rolled back/s);
  });

  test("installed from a git URL, runs the demo", async () => {
    const script = `${INSTALL} --global --install-links --prefer-offline --prefix=. "git+file://$1"; bin/slipway demo --once`;
    expect(await inShell(scratch(), script, process.cwd())).toMatch(/promoted +1\.1.*rolled back/s);
  }, 600_000);
});
