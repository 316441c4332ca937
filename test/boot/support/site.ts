// What stays the same for every node of a run: the programs, the credentials, and the registry with its seeds.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureTools, nodeParts, SANDBOX_TOOLS } from "@slipway/sandbox";
import { writeFiles } from "@slipway/sandbox/host";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { newCredentials } from "../../cluster/node/control-plane.ts";
import { slipway, succeeded } from "../../support/process.ts";
import { FORWARDS, netdev } from "./network.ts";
import { makeProgramsDisk } from "./programs-disk.ts";

/** The branches that os/commits.sh makes. */
export const VERSIONS = {
  installed: "1.0.0",
  good: "2.0.0",
  unhealthy: "3.0.0",
  unbootable: "4.0.0",
};

export type Branch = keyof typeof VERSIONS;
export type Site = Awaited<ReturnType<typeof openSite>>;

export async function openSite() {
  const os = process.env.TEST_BOOT_OS!;
  const dir = mkdtempSync(join(tmpdir(), "site-"));
  const tools = await ensureTools([...SANDBOX_TOOLS, "kube-scheduler", "kubelet", "qemu-system-x86_64"]);
  const parts = await nodeParts();
  const registry = await startRegistry();
  await writeFiles(join(dir, "var"), { "lib/from-seed": "" });
  const pushed = new Set<Branch>();

  /** Gives the `seedImageRef` by which the guest finds this branch's seed. */
  async function seed(branch: Branch) {
    const from = [`--repo=${join(os, "repo")}`, `--commit=${branch}`, `--var=${join(dir, "var")}`];
    const to = [`--to=${registry.host}/seed:${branch}`, "--insecure"];
    if (!pushed.has(branch)) await succeeded(slipway(["ibu", "seed", "build", ...from, ...to]));
    pushed.add(branch);
    return { image: `${FORWARDS.registry.address}/seed:${branch}`, version: VERSIONS[branch] };
  }

  return {
    dir,
    tools,
    seed,
    installedDisk: join(os, "disk.img"),
    programsDisk: await makeProgramsDisk(dir, tools.kubelet, parts),
    netdev: netdev(join(parts, "bin/busybox"), Number(registry.host.split(":")[1])),
    credentials: await newCredentials(),
    close: () => registry.close(),
  };
}
