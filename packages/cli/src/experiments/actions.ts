import { tryParseDuration } from "@slipway/expr/duration";
import { unlessNotFound } from "@slipway/kube";
import { AnalysisRun, Experiment, isCompleted, type Kind, namespaceOf } from "@slipway/resources";
import type { DirectSession, ExperimentTree } from "../direct.ts";
import { type Draw, showLive, showOnce } from "../display.ts";
import { following, polling } from "../follow.ts";
import { setBranch } from "../rollouts/render/revisions.ts";
import { experimentBranch } from "../rollouts/render/runs.ts";
import { drawTrees } from "../rollouts/render/tree.ts";
import { type ListOptions, printChanges, printTable, type Table } from "../table.ts";
import { fitted } from "../terminal/fit.ts";
import { tinted } from "../terminal/marks.ts";
import { print, serialised } from "../terminal/output.ts";
import { ageOf, allPrintable, span } from "../terminal/text.ts";

interface Summary {
  readonly namespace: string;
  readonly name: string;
  readonly phase: string;
  readonly durationMs: number | undefined;
  /** Absent unless its duration is running. */
  readonly endsAt: Date | undefined;
  readonly createdAt: Date;
}

const TABLE: Table<Summary> = {
  title: "Experiments",
  columns: () => [
    ["STATUS", ({ phase }, context) => tinted(phase, phase, context)],
    ["DURATION", ({ durationMs }) => (durationMs === undefined ? "-" : span(durationMs))],
    [
      "REMAINING",
      ({ endsAt }, { now }) => (endsAt && endsAt.getTime() > now ? span(endsAt.getTime() - now) : "-"),
    ],
    ["AGE", (summary, { now }) => ageOf(summary, now)],
  ],
};

export async function list(session: DirectSession, options: ListOptions): Promise<void> {
  const namespace = options.allNamespaces ? undefined : session.namespace;
  const read = async (): Promise<Summary[]> =>
    (await session.client.list(Experiment, { namespace })).map(summaryOf);
  if (!options.watch) return printTable(await read(), TABLE, options, session);
  await printChanges(
    following(
      () => polling(read),
      (summaries) => summaries,
    ),
    TABLE,
    options,
    session,
  );
}

export async function get(session: DirectSession, name: string, watch = false): Promise<void> {
  const { client, namespace, format } = session;
  async function read(): Promise<ExperimentTree> {
    const experiment = await client.get(Experiment, { namespace, name });
    if (experiment === undefined) throw noSuch(Experiment, name, namespace);
    return session.describeExperiment(experiment);
  }
  if (!watch) return showOnce(await read(), render, format);
  await showLive(
    following(
      () => polling(read),
      (tree) => tree,
    ),
    render,
    format,
  );
}

/** With `terminate` left set, the new attempt would end at once. */
export function retry(session: DirectSession, name: string): Promise<void> {
  const patch = { spec: { terminate: null }, status: null };
  return change(session, { kind: Experiment, name, patch }, `experiment '${name}' retried`);
}

export function terminate(
  session: DirectSession,
  what: "experiment" | "analysisRun",
  name: string,
): Promise<void> {
  const kind: Kind = what === "experiment" ? Experiment : AnalysisRun;
  return change(
    session,
    { kind, name, patch: { spec: { terminate: true } } },
    `${what} '${name}' terminated`,
  );
}

async function change(
  { client, namespace, format }: DirectSession,
  { kind, name, patch }: { kind: Kind; name: string; patch: object },
  message: string,
): Promise<void> {
  const changed = await client.patch(kind, { namespace, name }, patch).catch(unlessNotFound);
  if (changed === undefined) throw noSuch(kind, name, namespace);
  await print(format ? serialised(changed, format) : message);
}

function noSuch({ kind }: Kind, name: string, namespace: string): Error {
  return new Error(`there is no ${kind} "${name}" in namespace "${namespace}"`);
}

function summaryOf(experiment: Experiment): Summary {
  const { metadata, spec, status: { phase, availableAt } = {} } = experiment;
  const durationMs = tryParseDuration(spec.duration ?? "");
  const isTimed = durationMs !== undefined && availableAt !== undefined && !isCompleted(phase);
  return {
    namespace: namespaceOf(experiment),
    name: metadata.name,
    phase: phase || "Pending",
    durationMs,
    endsAt: isTimed ? new Date(Date.parse(availableAt) + durationMs) : undefined,
    createdAt: new Date(metadata.creationTimestamp),
  };
}

const render: Draw<ExperimentTree> = ({ value }, size, context) => {
  const experiment = allPrintable(value);
  const { children: runs = [], ...root } = experimentBranch(experiment, true, context);
  const sets = experiment.replicaSets.map((set) => ({
    ...setBranch(set, Infinity, context),
    notes: [context.colours.dim(set.images.join(", "))],
  }));
  return fitted(drawTrees([{ ...root, children: [...sets, ...runs] }], context), size, context);
};
