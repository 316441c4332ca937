import { existsSync } from "node:fs";
import { z } from "zod";
import { bootedArguments, readBoot } from "../host/deployments.ts";
import { messageOf } from "../host/files.ts";
import { type PrepRequest, TerminalError, staterootFor, type UpgradeRecord } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { readUpgrade, writeUpgrade } from "../host/records.ts";
import { formatError, seedError, versionError } from "../platform/checks.ts";
import { currentVersion } from "../platform/generic.ts";
import { hookValue } from "../platform/hooks.ts";
import { inspectSeed } from "../seed/image.ts";
import { cleanDisk } from "./disk-cleanup.ts";
import { hostProblems } from "./host-checks.ts";
import { openWorkspace } from "./workspace.ts";

const BAD_SPEC = "failed to validate IBU spec: ";
const BAD_SEED = "failed to validate seed image info: ";

export async function beginPrep(machine: Machine, request: PrepRequest): Promise<void> {
  const upgrade = await checkHost(machine, request);

  const workspace = await openWorkspace(machine);
  await machine.makeWritable(workspace.scratch);
  await workspace.create();
  try {
    if (request.pullSecret !== undefined) await workspace.writePullSecret(request.pullSecret);
    const image = await checkSeed(machine, request, workspace.seedAuthFile());
    if (request.diskThresholdPercent !== undefined) await cleanDisk(machine, request.diskThresholdPercent);
    await writeUpgrade(machine, upgrade.from, upgrade);
    await workspace.writeSpec({ version: request.version, image, autoRollback: request.autoRollback });
  } catch (error) {
    await workspace.remove();
    throw error;
  }
}

function failIf(error: string | undefined, prefix = ""): void {
  if (error !== undefined) throw new TerminalError(prefix + error);
}

async function checkHost(machine: Machine, request: PrepRequest): Promise<UpgradeRecord> {
  const from = (await readBoot(machine)).stateroot;
  const problems = await hostProblems(machine, request.isOpenShift);
  if (problems.length > 0) throw new TerminalError(problems.join("; "));

  failIf(versionError(request.version, await currentVersion(machine)), BAD_SPEC);
  if (request.hasBackups && machine.config.hooks.backup === undefined)
    failIf("oadpContent needs a backup hook, and none is configured", BAD_SPEC);

  // Cleanup removes the stateroots in the record, so it must never name one that this upgrade did not create.
  const [to, earlier] = [staterootFor(request.version), await readUpgrade(machine)];
  if (to === from) failIf(`stateroot ${to} is already booted`, BAD_SPEC);
  if (earlier && earlier.to !== to) failIf(`the upgrade to stateroot ${earlier.to} has not been cleaned up`);
  if (!earlier && existsSync(machine.staterootPath(to)))
    failIf(`stateroot ${to} already exists; remove it first`);
  return { from, to };
}

/** Returns the image's name, pinned to its digest. */
async function checkSeed(
  machine: Machine,
  request: PrepRequest,
  authFile: string | undefined,
): Promise<string> {
  const { pinned, format, info } = await inspectSeed(machine, request.image, authFile).catch(
    (cause: unknown) => {
      throw new TerminalError(BAD_SEED + messageOf(cause), { cause });
    },
  );
  failIf(formatError(format) ?? seedError(info, machine.config, await bootedArguments(machine)), BAD_SEED);
  await hookValue(machine, "validate", { version: request.version, image: pinned, seed: info }, z.unknown());
  return pinned;
}
