import { existsSync } from "node:fs";
import { join } from "node:path";
import { bootCounterError } from "../boot/counter.ts";
import { bootedDeployment, firstDeployment, listDeployments, readBoot } from "../host/deployments.ts";
import { linesOf, messageOf, readText } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { openShiftError } from "../platform/checks.ts";

/** Why this host cannot be upgraded, whatever the seed is. */
export async function hostProblems(machine: Machine, isOpenShift: boolean): Promise<string[]> {
  const problems = [
    isOpenShift ? openShiftError("this is an OpenShift cluster", machine.config.hooks) : undefined,
    await separateVarError(machine),
    await pendingDeploymentError(machine),
    await bootCounterError(machine),
    ...(await missingPrograms(machine)),
  ];
  return problems.filter((problem) => problem !== undefined);
}

/** The new stateroot inherits these mounts. One over its /var would be shared, and leave nothing to roll back to. */
async function separateVarError(machine: Machine): Promise<string | undefined> {
  const { stateroot } = await readBoot(machine);
  for (const { path } of (await listDeployments(machine)).filter((each) => each.stateroot === stateroot)) {
    const isInFstab = linesOf(await readText(join(path, "etc/fstab"))).some((line) =>
      /^\s*[^#\s]\S*\s+\/var(\/lib)?\/?\s/.test(line),
    );
    const hasUnit = ["var.mount", "var-lib.mount"].some((unit) =>
      existsSync(join(path, "etc/systemd/system", unit)),
    );
    if (isInFstab || hasUnit)
      return "/var or /var/lib is a mount of its own, but each stateroot needs its own /var";
  }
  return undefined;
}

/** The first boot and a rollback go by the old stateroot's first deployment, so that must be the one with the node's /etc. */
async function pendingDeploymentError(machine: Machine): Promise<string | undefined> {
  const booted = await bootedDeployment(machine);
  const isStaged = machine.isRunningSystem && (await machine.test("-e", "/run/ostree/staged-deployment"));
  if (!isStaged && (await firstDeployment(machine, booted.stateroot)).path === booted.path) return undefined;
  return "ostree has a deployment waiting for the next boot; reboot into it, or undeploy it";
}

function missingPrograms(machine: Machine): Promise<(string | undefined)[]> {
  return Promise.all(
    ["ostree", "skopeo", "tar"].map((program) =>
      machine.run([program, "--version"]).then(
        () => undefined,
        (error: unknown) => `the host needs ${program}: ${messageOf(error)}`,
      ),
    ),
  );
}
