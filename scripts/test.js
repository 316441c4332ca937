// Runs jest on the suites that `--selectProjects` names, or else on those of `npm test`.
import { spawnSync } from "node:child_process";
import { ensureInstalled, root } from "./install.js";
import { installTools } from "./suite.js";

ensureInstalled();
const args = process.argv.slice(2);
const isFiltered = args.some((arg) => arg.startsWith("--testPathPatterns"));
if (!args.includes("--selectProjects")) args.push("--selectProjects", "unit", "sandbox");
// A pattern finds a sandbox test in whichever of the two suites it is.
if (isFiltered && args.includes("sandbox", args.indexOf("--selectProjects")))
  args.splice(args.indexOf("--selectProjects") + 1, 0, "extended");
const [selection = ""] = args
  .slice(args.indexOf("--selectProjects") + 1)
  .join(" ")
  .split(" -");

// The scripts of the dataplane, peers and cluster suites install their tools, and choose the network that they may reach.
const hasOwnNetwork = process.env["TEST_PRIVATE_NETWORK"] !== undefined || selection === "cluster";
const isFewUnitTests = isFiltered && selection === "unit";
// A test whose program is still missing skips itself, or fails in CI.
if (!hasOwnNetwork && !isFewUnitTests) await installTools(selection.split(" "));

const node = [
  "--experimental-vm-modules",
  "--disable-warning=ExperimentalWarning",
  // Each test file loads its modules anew, and much of that is soon garbage.
  "--max-semi-space-size=64",
  ...(hasOwnNetwork ? [] : ["--require=./test/support/network-guard.cjs"]),
];
const { status } = spawnSync(process.execPath, [...node, "node_modules/jest/bin/jest.js", ...args], {
  cwd: root,
  stdio: "inherit",
});
process.exit(status ?? 1);
