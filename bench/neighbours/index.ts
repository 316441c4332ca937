// Times one team's aborts while another team makes each kind of load.
import { sleep } from "@slipway/async";
import { type BenchSandbox, type Figures, inSandbox, type Options } from "../sandbox.ts";
import { median } from "../statistics.ts";
import { Victims } from "../victim.ts";
import { createNamespaces, namesOf } from "../workloads.ts";
import { busDown } from "./bus-down.ts";
import { busPause } from "./bus-pause.ts";
import { deepTemplate } from "./deep-template.ts";
import type { Disturbance, Load } from "./disturbance.ts";
import { growth, manyPromotions } from "./growth.ts";
import { manyTags } from "./many-tags.ts";
import { fullWorkDir, largeYaml, manySteps, manyYamlUpdates } from "./promotions.ts";
import { resourceWatches } from "./resource-watches.ts";
import { dryRunRules, heavyConditions, largeReplies, manyReplies } from "./runs.ts";

const DISTURBANCES: readonly Disturbance[] = [
  manyReplies,
  largeReplies,
  dryRunRules,
  heavyConditions,
  busPause,
  resourceWatches,
  largeYaml,
  manyYamlUpdates,
  deepTemplate,
  manyPromotions,
  fullWorkDir,
  manyTags,
  manySteps,
];
const NAMESPACE = "innocent";
const VICTIMS = namesOf(10, "victim");
/** Not a whole second, so that the aborts meet every phase of a load that repeats each second. */
const GAP_MS = 1100;
const SERVICES = ["gateway", "analysis", "traffic", "stages"];

export function neighbours({ only, ...options }: Options): Promise<Figures> {
  const isChosen = (name: string): boolean => only?.split(",").includes(name) ?? true;
  return inSandbox(
    ["ibu=0"],
    async (sandbox) => {
      const disturbances = DISTURBANCES.filter(({ name }) => isChosen(name));
      const figures = {
        ...(disturbances.length > 0 && (await abortsUnder(disturbances, sandbox))),
        ...(isChosen("growth") && (await growth(sandbox))),
        ...(isChosen("busDown") && (await busDown(sandbox))),
      };
      const losses = SERVICES.map((name) => sandbox.logged(name, "the Lease could not be renewed"));
      return { ...figures, leasesLost: losses.reduce((sum, count) => sum + count) };
    },
    options,
  );
}

async function abortsUnder(disturbances: readonly Disturbance[], sandbox: BenchSandbox): Promise<Figures> {
  await createNamespaces(sandbox.client, [NAMESPACE]);
  const victims = new Victims(sandbox.client, NAMESPACE);
  await victims.deploy(VICTIMS);
  await timeAborts("warm-up", victims, sandbox);

  const figures: Figures = {};
  const undisturbed: number[] = [];
  const disturbed: number[][] = [];
  let repeatedRequests = 0;
  for (const disturbance of disturbances) {
    // The machine's speed varies, so the two kinds of round alternate.
    undisturbed.push(...(await timeAborts("undisturbed", victims, sandbox)));
    const { name } = disturbance;
    const load = await disturbance.prepare(sandbox);
    const times = await timeAborts(name, victims, sandbox, load);
    const report = await load.stop();
    disturbed.push(times);
    repeatedRequests += report.repeatedRequests ?? 0;
    const own = { medianAbortMs: median(times), slowestAbortMs: Math.max(...times), ...report.figures };
    for (const [key, value] of Object.entries(own)) figures[`${name}.${key}`] = value;
  }
  victims.close();

  const [medianAbortMs, slowestAbortMs] = [median(undisturbed), Math.max(...undisturbed)];
  return {
    ...figures,
    "undisturbed.medianAbortMs": medianAbortMs,
    "undisturbed.slowestAbortMs": slowestAbortMs,
    worstAbortRatio: Math.max(...disturbed.flat()) / slowestAbortMs,
    worstMedianRatio: Math.max(...disturbed.map(median)) / medianAbortMs,
    repeatedRequests: repeatedRequests + victims.repeatedRequests,
  };
}

/** Brings every victim to its gate, starts the load, and fails their metrics one after another. */
async function timeAborts(
  name: string,
  victims: Victims,
  sandbox: BenchSandbox,
  load?: Load,
): Promise<number[]> {
  const aborts = await Promise.all(VICTIMS.map((victim) => victims.arm(victim)));
  await sandbox.quiet();
  await load?.start();
  const pending: Promise<number>[] = [];
  for (const abort of aborts) {
    pending.push(abort());
    await sleep(GAP_MS, undefined);
  }
  const times = await Promise.all(pending);
  console.error(`${name}: ${times.map(Math.round).join(" ")} ms`);
  return times;
}
