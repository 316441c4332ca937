// Whether a Promotion costs more in a large Project.
import { setTimeout as sleep } from "node:timers/promises";
import type { BenchSandbox, Figures } from "../sandbox.ts";
import { cpuSecondsWithChildren } from "../usage.ts";
import type { Disturbance } from "./disturbance.ts";
import { LargeProject } from "./large-project.ts";

const WARM_UP_ROUNDS = 15;
const ROUNDS = 8;
const BLOCKS = 3;
/** In each round, one by hand and the automatic one that follows it. */
const PROMOTIONS_PER_ROUND = 2;
const IDLE_MS = 3000;
const AT_ONCE = 50;

/** The CPU time of `stages` and its workers for one trivial Promotion, less what the service uses while idle. */
export async function growth(sandbox: BenchSandbox): Promise<Figures> {
  const small = new LargeProject(sandbox.client, "growth-small", 10);
  const large = new LargeProject(sandbox.client, "growth-large", 100);
  try {
    await small.create(200);
    await large.create(2000);
    await sandbox.caughtUp(["stages"]);
    for (const project of [small, large]) await promoteInTurn(project, 0, WARM_UP_ROUNDS);
    await sandbox.quiet();
    const idle = await costOf(sandbox, () => sleep(IDLE_MS));

    // The two sizes alternate, so that neither has the warmer process.
    const cpuMs = new Map<LargeProject, number>();
    for (let block = 0; block < BLOCKS; block++) {
      for (const project of [small, large]) {
        const cost = await costOf(sandbox, () =>
          promoteInTurn(project, WARM_UP_ROUNDS + block * ROUNDS, ROUNDS),
        );
        cpuMs.set(project, (cpuMs.get(project) ?? 0) + cost.cpuMs - (idle.cpuMs * cost.ms) / idle.ms);
      }
    }
    const each = (project: LargeProject): number =>
      (cpuMs.get(project) ?? 0) / (BLOCKS * ROUNDS * PROMOTIONS_PER_ROUND);
    return {
      smallPromotionCpuMs: each(small),
      largePromotionCpuMs: each(large),
      growthRatio: each(large) / each(small),
    };
  } finally {
    small.stop();
    large.stop();
  }
}

/** 50 Promotions of one Freight at once, among 100 Stages and 2,000 Freight, again and again. */
export const manyPromotions: Disturbance = {
  name: "manyPromotions",
  async prepare(sandbox) {
    const project = new LargeProject(sandbox.client, "many-promotions", 100);
    await project.create(2000);
    await sandbox.caughtUp(["stages"]);
    const stopped = new AbortController();
    let slowestMs = 0;

    async function keepPromoting(): Promise<void> {
      for (let number = 0; !stopped.signal.aborted; number++) {
        const startedAt = performance.now();
        await Promise.all(project.direct.slice(0, AT_ONCE).map((stage) => project.promote(stage, number)));
        slowestMs = Math.max(slowestMs, performance.now() - startedAt);
      }
    }

    let promoting: Promise<void> | undefined;
    return {
      async start() {
        promoting = keepPromoting();
        // `stop` reports a failure.
        promoting.catch(() => {});
      },
      async stop() {
        stopped.abort();
        // The Project stays. It is idle, and deleting its objects would be a load on whatever is measured next.
        await promoting?.finally(() => project.stop());
        return { figures: { slowestMs } };
      },
    };
  },
};

async function promoteInTurn(project: LargeProject, first: number, rounds: number): Promise<void> {
  for (let number = first; number < first + rounds; number++) {
    await project.promote("direct-0", number);
    await project.verified("auto", number);
  }
}

async function costOf(
  sandbox: BenchSandbox,
  work: () => Promise<unknown>,
): Promise<{ cpuMs: number; ms: number }> {
  const [cpuBefore, startedAt] = [cpuSecondsWithChildren(sandbox.pidOf("stages")), performance.now()];
  await work();
  await sandbox.caughtUp(["stages"]);
  return {
    cpuMs: (cpuSecondsWithChildren(sandbox.pidOf("stages")) - cpuBefore) * 1000,
    ms: performance.now() - startedAt,
  };
}
