import { privateNetwork, UNSHARE_NEEDS } from "../../scripts/unshare.js";

/** The peers listen on every address, so this process runs again with only loopback. It returns only in that copy. */
export function enterPrivateNetwork(): void {
  if (process.env["BENCH_PRIVATE_NETWORK"]) return;
  const run = privateNetwork([]);
  if (run === undefined) throw new Error(`--peer needs ${UNSHARE_NEEDS}`);
  process.exit(run(process.argv, { env: { BENCH_PRIVATE_NETWORK: "1" } }));
}
