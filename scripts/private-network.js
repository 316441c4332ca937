import { spawnSync } from "node:child_process";
import { root } from "./install.js";
import { installToolsOrSkip, jestCommand, skip } from "./suite.js";

/**
 * Runs a suite in a network namespace that has only loopback, so that no request can leave the machine.
 * @type {(suite: string, localRanges?: string[]) => Promise<never>} Loopback also answers for `localRanges`.
 */
export async function runInPrivateNetwork(suite, localRanges = []) {
  const setUp = ["ip link set lo up", ...localRanges.map((range) => `ip route add local ${range} dev lo`)];
  const thenRun = ["sh", "-c", [...setUp, 'exec "$@"'].join(" && "), "sh"];

  // An ordinary user's PATH may lack `ip`.
  const env = { ...process.env, PATH: `${process.env["PATH"]}:/usr/sbin:/sbin` };

  const flags = [["--net"], ["--net", "--map-root-user"]].find(
    (each) => spawnSync("unshare", [...each, ...thenRun, "true"], { env }).status === 0,
  );
  if (flags === undefined)
    skip(suite, "they need Linux, `unshare`, `ip`, and either root or user namespaces");

  await installToolsOrSkip(suite);
  const { status } = spawnSync("unshare", [...flags, ...thenRun, ...jestCommand(suite)], {
    cwd: root,
    env: { ...env, TEST_PRIVATE_NETWORK: "1" },
    stdio: "inherit",
  });
  process.exit(status ?? 1);
}
