import type { Rollout } from "@slipway/api/analysis";
import type { RolloutSession } from "../direct.ts";
import { following } from "../follow.ts";
import { type Column, type ListOptions, printChanges, printTable, type Table } from "../table.ts";
import { tinted } from "../terminal/marks.ts";
import { warn } from "../terminal/output.ts";
import { ageOf } from "../terminal/text.ts";
import { STALE } from "./warnings.ts";

type Client = RolloutSession["rollouts"];

const CONTROLLER: Column<Rollout> = ["CONTROLLER", ({ handled }) => (handled ? "slipway" : "other")];
/** Those of `kubectl argo rollouts list` come first, in its order, since scripts count them. */
const COLUMNS: readonly Column<Rollout>[] = [
  ["STRATEGY", ({ strategy }) => strategy],
  ["STATUS", ({ phase }, context) => tinted(phase, phase, context)],
  ["STEP", ({ currentStep, stepCount }) => (stepCount === 0 ? "-" : `${currentStep}/${stepCount}`)],
  ["SET-WEIGHT", ({ strategy, setWeight }) => (strategy === "Canary" ? String(setWeight) : "-")],
  ["READY", ({ replicas }) => `${replicas?.ready}/${replicas?.current}`],
  ["DESIRED", ({ replicas }) => `${replicas?.desired}`],
  ["UP-TO-DATE", ({ replicas }) => `${replicas?.updated}`],
  ["AVAILABLE", ({ replicas }) => `${replicas?.available}`],
  ["WEIGHT", ({ strategy, actualWeight }) => (strategy === "Canary" ? String(actualWeight) : "-")],
  ["AGE", (rollout, { now }) => ageOf(rollout, now)],
];
const TABLE: Table<Rollout> = {
  title: "Rollouts",
  columns: (rollouts) => (rollouts.every(({ handled }) => handled) ? COLUMNS : [...COLUMNS, CONTROLLER]),
};

export async function list(session: RolloutSession, options: ListOptions): Promise<void> {
  const namespace = options.allNamespaces ? "" : session.namespace;
  if (options.watch) {
    const changes = following(
      () => wholeLists(session.rollouts, namespace),
      (rollouts) => rollouts,
    );
    return printChanges(changes, TABLE, options, session);
  }
  const rollouts = await everyPage(session.rollouts, namespace);
  if (rollouts.some(({ stale }) => stale)) warn(STALE);
  await printTable(rollouts, TABLE, options, session);
}

export async function everyPage(client: Pick<Client, "listRollouts">, namespace: string): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  let pageToken = "";
  do {
    const page = await client.listRollouts({ namespace, pageSize: 0, pageToken });
    rollouts.push(...page.rollouts);
    pageToken = page.nextPageToken;
  } while (pageToken !== "");
  return rollouts;
}

async function* wholeLists(client: Client, namespace: string): AsyncGenerator<Rollout[]> {
  const known = new Map<string, Rollout>();
  for await (const { rollouts, deleted, synced } of client.watchRollouts({ namespace })) {
    for (const rollout of rollouts) known.set(`${rollout.namespace}/${rollout.name}`, rollout);
    for (const key of deleted) known.delete(key);
    if (synced) yield [...known].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rollout]) => rollout);
  }
}
