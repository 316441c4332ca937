import type { Pod, Revision } from "@slipway/api/analysis";
import { ageOf, counted, span } from "../../terminal/text.ts";
import { marked, type RenderContext } from "../../terminal/marks.ts";
import { experimentBranch, runBranch } from "./runs.ts";
import type { Branch } from "./tree.ts";

export interface RevisionDetail {
  /** How many pods of a revision get a line of their own. */
  readonly pods: number;
  /** Whether to show revisions that no longer run, and runs that have been followed by others. */
  readonly history: boolean;
}

const ORDINARY_POD_STATUS = /^(?:Pending|ContainerCreating|PodInitializing|Running|Init:\d+\/\d+)$/;

export function revisionBranches(
  revisions: readonly Revision[],
  detail: RevisionDetail,
  context: RenderContext,
): Branch[] {
  const shown = revisions.filter((revision) => detail.history || isInUse(revision));
  const hidden = revisions.length - shown.length;
  return [
    ...shown.map((revision) => revisionBranch(revision, revision === revisions[0], detail, context)),
    ...(hidden > 0 ? [note(`and ${counted(hidden, "scaled-down revision")}`, context)] : []),
  ];
}

function isInUse({ roles, desired, pods }: Revision): boolean {
  return roles.length > 0 || desired > 0 || pods.length > 0;
}

function revisionBranch(
  revision: Revision,
  isNewest: boolean,
  detail: RevisionDetail,
  context: RenderContext,
): Branch {
  const { bold, dim, green, yellow } = context.colours;
  const { number, roles, images, analysisRuns, experiments } = revision;
  const tags = roles.map((role) => (role === "stable" || role === "active" ? green : yellow)(role));
  const title = [
    (isInUse(revision) ? bold : dim)(`Revision ${number}`),
    ...tags,
    dim(images.join(", ")),
  ].join("  ");

  // The newest of each type is the one that decides, or that decided.
  const deciding = analysisRuns.filter(
    (run) => isNewest && run === analysisRuns.find(({ type }) => type === run.type),
  );
  const runs = analysisRuns.flatMap((run) =>
    deciding.includes(run) || detail.history ? [runBranch(run, deciding.includes(run), context)] : [],
  );
  const trials = experiments.flatMap((experiment, index) =>
    (isNewest && index === 0) || detail.history
      ? [experimentBranch(experiment, isNewest && index === 0, context)]
      : [],
  );
  return { cells: [title], children: [setBranch(revision, detail.pods, context), ...trials, ...runs] };
}

export function setBranch(revision: Revision, maxPods: number, context: RenderContext): Branch {
  const { dim, yellow } = context.colours;
  const { replicaSet, desired, available, pods, scaleDownAt } = revision;
  const state =
    desired === 0
      ? marked("Pending", "scaled down", context)
      : marked(
          available >= desired ? "Healthy" : "Progressing",
          `${available}/${desired} available`,
          context,
        );
  // A summary line for a single pod would save no space.
  const shown = pods.length <= maxPods + 1 && maxPods > 0 ? pods : pods.slice(0, maxPods);
  const hidden = pods.length - shown.length;
  return {
    cells: [`${dim("ReplicaSet")} ${replicaSet}`, state, dim(ageOf(revision, context.now))],
    notes:
      scaleDownAt && desired > 0
        ? [yellow(`scales down in ${span(scaleDownAt.getTime() - context.now)}`)]
        : [],
    children: [
      ...shown.map((pod) => podBranch(pod, context)),
      ...(hidden > 0 && shown.length > 0 ? [note(`and ${hidden} more`, context)] : []),
    ],
  };
}

function podBranch(pod: Pod, context: RenderContext): Branch {
  const { dim, yellow } = context.colours;
  const { name, status, ready, restarts } = pod;
  const state = status === "Running" && !ready ? "not ready" : status;
  const trouble = restarts > 0 ? `  ${yellow(counted(restarts, "restart"))}` : "";
  return { cells: [name, marked(phaseOf(pod), state, context), dim(ageOf(pod, context.now)) + trouble] };
}

function phaseOf({ status, ready }: Pod): string {
  if (ready) return "Healthy";
  if (status === "Terminating") return "Pending";
  return ORDINARY_POD_STATUS.test(status) ? "Progressing" : "Failed";
}

function note(text: string, { colours }: RenderContext): Branch {
  return { cells: [colours.dim(text)] };
}
