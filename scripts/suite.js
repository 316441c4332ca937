import { spawnSync } from "node:child_process";
import { ensureBundled } from "./bundle.js";

/** @type {(suite: string, reason: string) => never} In CI, a suite that cannot run has failed. */
export function skip(suite, reason) {
  console.error(`${process.env["CI"] ? "Cannot run" : "Skipping"} the ${suite} tests: ${reason}.`);
  process.exit(process.env["CI"] ? 1 : 0);
}

/** @type {(suites: string[]) => Promise<boolean>} Whether all their programs are there afterwards. */
export async function installTools(suites) {
  const installer = await ensureBundled("install-tools");
  return spawnSync(process.execPath, [installer, ...suites], { stdio: "inherit" }).status === 0;
}

/** @type {(suite: string) => Promise<void>} */
export async function installToolsOrSkip(suite) {
  if (!(await installTools([suite]))) skip(suite, "a program that they need could not be installed");
}

/** @type {(suite: string) => string[]} The command that runs it, with this process's arguments. */
export function jestCommand(suite) {
  return [process.execPath, "scripts/test.js", ...process.argv.slice(2), "--selectProjects", suite];
}
