// Times one team's aborts while another team makes each kind of load.
import { type BenchSandbox, type Figures, inSandbox, type Options } from "../sandbox.ts";
import { median } from "../statistics.ts";
import { busDown } from "./bus-down.ts";
import { busPause } from "./bus-pause.ts";
import { deepTemplate } from "./deep-template.ts";
import type { Disturbance } from "./disturbance.ts";
import { growth, manyPromotions } from "./growth.ts";
import { manyTags } from "./many-tags.ts";
import { fullWorkDir, largeYaml, manySteps, manyYamlUpdates } from "./promotions.ts";
import { resourceWatches } from "./resource-watches.ts";
import { Rounds } from "./rounds.ts";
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
/** With `--busy`, as in the `abort` benchmark. They keep two cores busy, with and without the neighbour. */
const UPDATING = 20;
const SERVICES = ["gateway", "analysis", "traffic", "stages"];

export function neighbours({ only, busy, ...options }: Options): Promise<Figures> {
  const isChosen = (name: string): boolean => only?.split(",").includes(name) ?? true;
  return inSandbox(
    ["ibu=0"],
    async (sandbox) => {
      const disturbances = DISTURBANCES.filter(({ name }) => isChosen(name));
      const figures = {
        ...(disturbances.length > 0 && (await abortsUnder(disturbances, sandbox, busy ? UPDATING : 0))),
        ...(isChosen("growth") && (await growth(sandbox))),
        ...(isChosen("busDown") && (await busDown(sandbox))),
      };
      const losses = SERVICES.map((name) => sandbox.logged(name, "the Lease could not be renewed"));
      return { ...figures, leasesLost: losses.reduce((sum, count) => sum + count) };
    },
    options,
  );
}

async function abortsUnder(
  disturbances: readonly Disturbance[],
  sandbox: BenchSandbox,
  updating: number,
): Promise<Figures> {
  const rounds = new Rounds(sandbox, updating);
  await rounds.deploy();
  await rounds.time("warm-up");

  const figures: Figures = {};
  const undisturbed: number[] = [];
  const disturbed: number[][] = [];
  let repeatedRequests = 0;
  for (const disturbance of disturbances) {
    // The machine's speed varies, so the two kinds of round alternate.
    undisturbed.push(...(await rounds.time("undisturbed")).times);
    const { name } = disturbance;
    const { times, ...report } = await rounds.time(name, await disturbance.prepare(sandbox));
    disturbed.push(times);
    repeatedRequests += report.repeatedRequests ?? 0;
    const own = { medianAbortMs: median(times), slowestAbortMs: Math.max(...times), ...report.figures };
    for (const [key, value] of Object.entries(own)) figures[`${name}.${key}`] = value;
  }
  rounds.victims.close();

  const [medianAbortMs, slowestAbortMs] = [median(undisturbed), Math.max(...undisturbed)];
  return {
    ...figures,
    "undisturbed.medianAbortMs": medianAbortMs,
    "undisturbed.slowestAbortMs": slowestAbortMs,
    worstAbortRatio: Math.max(...disturbed.flat()) / slowestAbortMs,
    worstMedianRatio: Math.max(...disturbed.map(median)) / medianAbortMs,
    repeatedRequests: repeatedRequests + rounds.victims.repeatedRequests,
  };
}
