import { root } from "./install.js";
import { installToolsOrSkip, jestCommand, skip } from "./suite.js";
import { privateNetwork, UNSHARE_NEEDS } from "./unshare.js";

/**
 * Runs a suite in a network namespace that has only loopback.
 * @type {(suite: string, localRanges?: string[]) => Promise<never>} Loopback also answers for `localRanges`.
 */
export async function runInPrivateNetwork(suite, localRanges = []) {
  const run = privateNetwork(localRanges) ?? skip(suite, `they need ${UNSHARE_NEEDS}`);
  await installToolsOrSkip(suite);
  process.exit(run(jestCommand(suite), { cwd: root, env: { TEST_PRIVATE_NETWORK: "1" } }));
}
