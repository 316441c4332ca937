import { join } from "node:path";
import { messageOf } from "../host/files.ts";
import type { Deployment } from "../host/host.ts";
import type { Command, Machine } from "../host/machine.ts";
import { RUNTIME_DIR } from "../host/records.ts";
import { usesBootCounter } from "./counter.ts";
import { HOST_CONFIG, installBootRuntime } from "./runtime.ts";
import { labelAhead } from "./selinux.ts";
import { installUnits } from "./units.ts";

/** Installs the units with which a deployment finishes the upgrade or rolls it back, and proves that they can start. */
export async function installBootSteps(
  machine: Machine,
  deployment: Deployment,
  rollsBack: boolean,
): Promise<void> {
  const { stateroot, path } = deployment;
  const runtime = await installBootRuntime(machine, stateroot);
  // SELinux lets systemd start a program in /usr, but not one in /var. That program may start the other.
  const slipwayIbu = (dir: string, ...args: string[]): Command => [
    "/usr/bin/env",
    ...runtime.commandIn(dir),
    ...args,
  ];
  await labelAhead(machine, deployment, "/var");

  // Otherwise a broken monitor would show only when a rollback is needed.
  const trial = slipwayIbu(runtime.dir, "init-monitor", "--help");
  await machine
    .run(machine.isRunningSystem ? ["systemd-run", "--wait", "--collect", "--quiet", ...trial] : trial)
    .catch((cause: unknown) => {
      throw new Error(`the boot units cannot start on this host; see its journal: ${messageOf(cause)}`, {
        cause,
      });
    });

  // This path does not need /var to be mounted.
  const atBoot = join("/ostree/deploy", stateroot, RUNTIME_DIR);
  await installUnits(path, {
    command: (verb) => slipwayIbu(atBoot, verb, join(atBoot, HOST_CONFIG)),
    rebootOnFailure: rollsBack && usesBootCounter(machine),
  });
}
