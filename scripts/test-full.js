// Runs the suites that are too slow for CI, and the whole fault sweep. A failure does not stop the rest.
import { spawnSync } from "node:child_process";
import { root } from "./install.js";

const RUNS = [
  // Together, so that the other workers have work while one goes through the sweep of releases.
  ["scripts/test.js", "--selectProjects", "faults", "slow", "browser"],
  ["scripts/test-dataplane.js"],
  ["scripts/test-cluster.js"],
  ["scripts/test.js", "--selectProjects", "qemu"],
  ["scripts/test-boot.js"],
];

const env = { FAULT_SWEEP: "full", ...process.env };
const failed = RUNS.filter(
  (args) => spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" }).status !== 0,
);
for (const args of failed) console.error(`Failed: node ${args.join(" ")}`);
process.exit(failed.length > 0 ? 1 : 0);
