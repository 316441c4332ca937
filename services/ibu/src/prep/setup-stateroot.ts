import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { usesBootCounter } from "../boot/counter.ts";
import { recoveryArguments } from "../boot/grub.ts";
import { installBootSteps } from "../boot/install.ts";
import { labelAhead } from "../boot/selinux.ts";
import { mergeEtc, saveShippedEtc } from "../carry/etc.ts";
import { requireSameOwners } from "../carry/owners.ts";
import { requireSpaceForVar } from "../carry/space.ts";
import { changeBootEntries } from "../host/boot-entries.ts";
import { bootedArguments, bootedDeployment, firstDeployment } from "../host/deployments.ts";
import { linesOf, readJson, readText } from "../host/files.ts";
import type { Deployment, UpgradeRecord } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { requireSpace } from "../host/mounts.ts";
import {
  AUTO_ROLLBACK_CONFIG,
  type AutoRollbackConfig,
  readUpgrade,
  resolveVar,
  STATE_DIR,
  writeUpgrade,
  writeVarFile,
} from "../host/records.ts";
import { removeStateroot } from "../host/stateroots.ts";
import { seedError } from "../platform/checks.ts";
import { kernelArguments } from "../platform/generic.ts";
import { deleteFromEtc, unpack } from "../seed/archive.ts";
import { bootedCommit, machineConfig, rpmOstreeStatus, seedInfo } from "../seed/format.ts";
import { downloadSize, pullLayers } from "../seed/image.ts";
import type { StaterootSpec, Workspace } from "./workspace.ts";

/** The image is on disk as pulled, unpacked, and imported with its objects uncompressed. */
const DISK_BYTES_PER_PULLED_BYTE = 4;

/** It is safe to kill, because the next run removes an incomplete stateroot and starts again. */
export async function setUpStateroot(machine: Machine, workspace: Workspace): Promise<void> {
  try {
    if (workspace.hasStateroot()) return;
    const [spec, upgrade] = [await workspace.spec(), await readUpgrade(machine)];
    if (upgrade === undefined) throw new Error("Prep has not begun on this host");
    if (existsSync(machine.staterootPath(upgrade.to))) await removeStateroot(machine, upgrade, upgrade.to);

    const seed = await fetchSeed(machine, workspace, spec.image);
    await checkContent(machine, seed, spec.version);
    const deployment = await deploy(machine, seed, upgrade.to, spec.version);
    await populate(machine, seed, deployment);
    const images = (await readText(join(seed, "containers.list"))) ?? "";
    await workspace.removeSeedAndSecret();

    const booted = await bootedDeployment(machine);
    await mergeEtc(machine, booted, deployment);
    await requireSameOwners(machine, booted, deployment);
    await writeRecords(machine, upgrade, spec);
    await installBootSteps(machine, deployment, spec.autoRollback.postRebootConfig);
    await labelAhead(machine, deployment, "/etc");
    await requireSpaceForVar(machine, upgrade.from);
    // The stateroot must have reached the disk before the image list marks it as complete.
    await machine.run(["sync", "--file-system", deployment.path]);
    await workspace.writeImages(images);
  } finally {
    await workspace.removeSeedAndSecret();
  }
}

/** Returns the folder with the image's files. */
async function fetchSeed(machine: Machine, workspace: Workspace, image: string): Promise<string> {
  const { scratch } = workspace;
  const [pulled, seed, authFile] = [
    join(scratch, "pulled"),
    join(scratch, "files"),
    workspace.seedAuthFile(),
  ];
  await rm(scratch, { recursive: true, force: true });
  await mkdir(scratch, { recursive: true });

  const bytes = await downloadSize(machine, image, authFile);
  await requireSpace(scratch, bytes * DISK_BYTES_PER_PULLED_BYTE, "pull the seed image");
  for (const layer of await pullLayers(machine, image, authFile, pulled))
    await unpack(machine, layer, "the seed image", seed, { symlinks: false });
  await rm(pulled, { recursive: true });
  return seed;
}

function fileOf(seed: string, name: string): string {
  if (existsSync(join(seed, name))) return join(seed, name);
  throw new Error(`the seed image has no ${name}`);
}

async function jsonOf<T>(seed: string, name: string, schema: z.ZodType<T>): Promise<T> {
  return (await readJson(fileOf(seed, name), schema)) as T;
}

/** Checks `manifest.json` too, because the label that was checked before the download is an optional copy of it. */
async function checkContent(machine: Machine, seed: string, version: string): Promise<void> {
  const info = await jsonOf(seed, "manifest.json", seedInfo);
  const found = info.seed_cluster_ocp_version ?? "";
  if (found !== version)
    throw new Error(`version specified in seed image (${found}) differs from version in spec (${version})`);
  const error = seedError(info, machine.config, await bootedArguments(machine));
  if (error !== undefined) throw new Error(error);
}

async function deploy(
  machine: Machine,
  seed: string,
  stateroot: string,
  version: string,
): Promise<Deployment> {
  const { commit, originFile } = bootedCommit(await jsonOf(seed, "rpm-ostree.json", rpmOstreeStatus));
  const origin = fileOf(seed, originFile);
  const { spec } = await jsonOf(seed, "mco-currentconfig.json", machineConfig);
  const ofImage = [...(spec.kernelArguments ?? []), ...(spec.fips ? ["fips=1"] : [])];
  const chosen = await kernelArguments(machine, ofImage);
  const args = [...chosen, ...(usesBootCounter(machine) ? recoveryArguments(chosen) : []), `ibu=${version}`];
  // A line break would add a line of the image's choosing to the boot entry.
  const bad = args.find((arg) => /[\r\n]|(^|\s)ostree=/.test(arg));
  if (bad !== undefined) throw new Error(`the kernel argument ${JSON.stringify(bad)} is not allowed`);

  const repo = join(seed, "../repo");
  await unpack(machine, fileOf(seed, "ostree.tgz"), "ostree.tgz", repo, { symlinks: true });
  await rm(join(seed, "ostree.tgz"));
  await machine.run(["ostree", "pull-local", `--repo=${machine.repo}`, "--untrusted", repo, commit]);
  await rm(repo, { recursive: true });

  await machine.admin("os-init", stateroot);
  const flags = [
    `--os=${stateroot}`,
    "--not-as-default",
    "--retain",
    "--no-prune",
    `--origin-file=${origin}`,
  ];
  await changeBootEntries(machine, "deploy", ...flags, ...args.map((arg) => `--karg-append=${arg}`), commit);
  // rpm-ostree has no --sysroot: it can only tidy the running system.
  if (
    machine.config.sysroot === "/" &&
    existsSync(join((await bootedDeployment(machine)).path, "usr/bin/rpm-ostree"))
  )
    await machine.run(["rpm-ostree", "cleanup", "-b"]);
  return firstDeployment(machine, stateroot);
}

async function populate(machine: Machine, seed: string, deployment: Deployment): Promise<void> {
  const stateroot = machine.staterootPath(deployment.stateroot);
  await unpack(machine, fileOf(seed, "var.tgz"), "var.tgz", stateroot, { within: "var", symlinks: true });
  await unpack(machine, fileOf(seed, "etc.tgz"), "etc.tgz", deployment.path, {
    within: "etc",
    symlinks: true,
  });
  await deleteFromEtc(deployment.path, linesOf(await readText(join(seed, "etc.deletions"))));

  await rm(await resolveVar(machine, deployment.stateroot, STATE_DIR), { recursive: true, force: true });
  await saveShippedEtc(machine, deployment);
}

async function writeRecords(
  machine: Machine,
  upgrade: UpgradeRecord,
  { autoRollback }: StaterootSpec,
): Promise<void> {
  await writeUpgrade(machine, upgrade.to, upgrade);
  const config: AutoRollbackConfig = {
    monitor_enabled: autoRollback.initMonitor,
    monitor_timeout: autoRollback.initMonitorTimeoutSeconds,
    enabled_components: { config: autoRollback.postRebootConfig, postpivot: autoRollback.postRebootConfig },
  };
  await writeVarFile(machine, upgrade.to, AUTO_ROLLBACK_CONFIG, JSON.stringify(config));
}
