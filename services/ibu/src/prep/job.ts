import { readSettings, switchedOn } from "@slipway/service";
import { messageOf } from "../host/files.ts";
import type { PrepJob } from "../host/host.ts";
import { Machine } from "../host/machine.ts";
import { ostreeHostSettings } from "../host/settings.ts";
import { precache } from "./precache.ts";
import { setUpStateroot } from "./setup-stateroot.ts";
import { openWorkspace } from "./workspace.ts";

/** On SIGTERM it drops any download, but lets ostree finish the command that it is in. */
export async function runJob(job: PrepJob, env: NodeJS.ProcessEnv): Promise<void> {
  const { hostConfig } = readSettings(job, ostreeHostSettings, [], env);
  if (hostConfig === undefined) throw new Error("SLIPWAY_HOST_CONFIG names no host");

  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"])
    process.on(signal, () => stop.abort(new Error(`stopped by ${signal}`)));
  const machine = new Machine(hostConfig, stop.signal);
  const workspace = await openWorkspace(machine);
  try {
    await machine.makeWritable();
    await workspace.writeFailure(job, undefined);
    if (job === "stateroot") await setUpStateroot(machine, workspace);
    else await precache(machine, workspace, switchedOn.parse(env["PRECACHE_BEST_EFFORT"] || undefined));
  } catch (error) {
    await workspace
      .writeFailure(job, messageOf(error))
      .catch((second: unknown) => console.error(`cannot record the failure: ${messageOf(second)}`));
    throw error;
  }
}
