import { usesBootCounter } from "../boot/counter.ts";
import { selinuxMode } from "../boot/selinux.ts";
import { kubernetesUnits } from "../boot/units.ts";
import { etcChanges } from "../carry/etc.ts";
import { CARRY_PURPOSE, measureVar } from "../carry/space.ts";
import { bootedDeployment } from "../host/deployments.ts";
import { type Preflight, TerminalError } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { freeBytes, spaceError } from "../host/mounts.ts";
import { currentVersion } from "../platform/generic.ts";
import { hostProblems } from "./host-checks.ts";

/** What would fail Prep for good is reported as a problem, and leaves its part of the report empty. */
export async function preflight(machine: Machine, isOpenShift: boolean): Promise<Preflight> {
  const problems: string[] = [];
  const orProblem = <T>(work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      if (!(error instanceof TerminalError)) throw error;
      problems.push(error.message);
      return undefined;
    });

  const booted = await orProblem(bootedDeployment(machine));
  if (booted) {
    problems.push(...(await hostProblems(machine, isOpenShift)));
    await orProblem(currentVersion(machine));
  }
  const changes = booted && (await orProblem(etcChanges(machine, booted)));
  const measure = booted && (await orProblem(measureVar(machine, booted.stateroot)));
  const [neededBytes, free] = [measure?.neededBytes ?? 0, booted ? await freeBytes(machine.repo) : 0];
  const tooFull = spaceError(neededBytes, free, machine.repo, CARRY_PURPOSE);
  return {
    problems: tooFull ? [...problems, tooFull] : problems,
    bootloader: usesBootCounter(machine) ? "grub" : "none",
    selinux: await selinuxMode(machine),
    kubernetesUnits: booted ? kubernetesUnits(booted.path) : [],
    etcChanges: changes ?? [],
    varEntries: measure?.entries ?? [],
    excluded: machine.config.exclude,
    neededBytes,
    freeBytes: free,
  };
}
