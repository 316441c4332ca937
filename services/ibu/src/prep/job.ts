import { z } from "zod";
import { messageOf } from "../host/files.ts";
import type { PrepJob } from "../host/host.ts";
import { Machine } from "../host/machine.ts";
import { ostreeHostSettings } from "../host/settings.ts";
import { precache } from "./precache.ts";
import { setUpStateroot } from "./setup-stateroot.ts";
import { openWorkspace } from "./workspace.ts";

// `readSettings` would load the whole service host, in each Job and in the copy that the boot units run.
const jobEnv = z.object({
  SLIPWAY_HOST_CONFIG: ostreeHostSettings.hostConfig,
  PRECACHE_BEST_EFFORT: z.stringbool("must be true or false").default(false),
});

/** SIGTERM cancels a download, but lets a running ostree command finish. */
export async function runJob(job: PrepJob, env: NodeJS.ProcessEnv): Promise<void> {
  const { data, error: invalid } = jobEnv.safeParse(
    Object.fromEntries(Object.entries(env).filter(([, value]) => value)),
  );
  if (invalid)
    throw new Error(invalid.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
  const { SLIPWAY_HOST_CONFIG: hostConfig, PRECACHE_BEST_EFFORT: bestEffort } = data;
  if (hostConfig === undefined) throw new Error("SLIPWAY_HOST_CONFIG names no host");

  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"])
    process.on(signal, () => stop.abort(new Error(`stopped by ${signal}`)));
  const machine = new Machine(hostConfig, stop.signal);
  const workspace = await openWorkspace(machine);
  try {
    await machine.makeWritable(workspace.scratch);
    await workspace.writeFailure(job, undefined);
    if (job === "stateroot") await machine.whileWritable(() => setUpStateroot(machine, workspace));
    else await precache(machine, workspace, bestEffort);
  } catch (error) {
    await workspace
      .writeFailure(job, messageOf(error))
      .catch((second: unknown) => console.error(`cannot record the failure: ${messageOf(second)}`));
    throw error;
  }
}
