// What the dearest service of an empty Slipway costs over a minute, and how soon the CLI answers.
import { execFileSync } from "node:child_process";
import { sleep } from "@slipway/async";
import { SERVICE_NAMES } from "@slipway/resources";
import { CLI, CONTROLLER, type Figures, inSandbox } from "./sandbox.ts";
import { inRounds, timed } from "./statistics.ts";
import { memoryOf } from "./usage.ts";

const ROUND_SECONDS = 20;
/** Until then V8 is still compiling, and giving back the memory that starting took. */
const WARM_UP_SECONDS = 60;

export function idle(): Promise<Figures> {
  return inSandbox([], async (sandbox) => {
    await sandbox.quiet();
    const count = sandbox.countWrites(CONTROLLER);
    await sleep(WARM_UP_SECONDS * 1000, undefined);
    const figures = await inRounds(async () => {
      const before = SERVICE_NAMES.map((name) => sandbox.usageOf(name).cpuSeconds());
      await sleep(ROUND_SECONDS * 1000, undefined);
      return {
        cpuPercent: Math.max(
          ...SERVICE_NAMES.map(
            (name, index) =>
              (100 * (sandbox.usageOf(name).cpuSeconds() - (before[index] ?? 0))) / ROUND_SECONDS,
          ),
        ),
        rssMiB: Math.max(...SERVICE_NAMES.map((name) => memoryOf(sandbox.pidOf(name), "VmRSS"))),
        helpMs: await timed(() => Promise.resolve(execFileSync(process.execPath, [CLI, "--help"]))),
      };
    });
    return { ...figures, ...(await count()) };
  });
}
