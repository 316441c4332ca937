import { spawnSync } from "node:child_process";

export const UNSHARE_NEEDS = "Linux, `unshare`, `ip`, and either root or user namespaces";

/**
 * Returns a function that runs a command in a network namespace that has only loopback, so that no request can leave the machine. Loopback also
 * answers for `localRanges`. Undefined if this machine cannot make such a namespace.
 * @type {(localRanges: string[]) => ((command: string[], options: Options) => number) | undefined}
 * @typedef {{ cwd?: string, env: Record<string, string> }} Options
 */
export function privateNetwork(localRanges) {
  const setUp = ["ip link set lo up", ...localRanges.map((range) => `ip route add local ${range} dev lo`)];
  const thenRun = ["sh", "-c", [...setUp, 'exec "$@"'].join(" && "), "sh"];

  // An ordinary user's PATH may lack `ip`.
  const inherited = { ...process.env, PATH: `${process.env["PATH"]}:/usr/sbin:/sbin` };

  const flags = [["--net"], ["--net", "--map-root-user"]].find(
    (each) => spawnSync("unshare", [...each, ...thenRun, "true"], { env: inherited }).status === 0,
  );
  if (flags === undefined) return undefined;
  return (command, { cwd, env }) =>
    spawnSync("unshare", [...flags, ...thenRun, ...command], {
      cwd,
      env: { ...inherited, ...env },
      stdio: "inherit",
    }).status ?? 1;
}
