// What a Rollout is waiting for: a pure function of the objects that make it up.
import { applicationOf } from "@slipway/api/argo-cd";
import {
  causeSuffix,
  commandRemedy,
  explainer,
  type Explainer,
  type Explanation,
  handledByAnother,
  heldByStaleBus,
  siblingSubject,
} from "@slipway/api/explain";
import {
  byAge,
  freezeOf,
  isCompleted,
  isControlledBy,
  keyOf,
  namespaceOf,
  Rollout,
  ROUTE,
  Service,
  servicesNamedBy,
  timestamp,
} from "@slipway/resources";
import { syncProblems } from "../lint/argo-cd.ts";
import { shortageIn } from "../progress/why.ts";
import type { AnalysisContext } from "../service/context.ts";
import { runsNamedIn } from "./analysis/lifecycle.ts";
import { pauseEndingOf } from "./api/pause-ending.ts";
import { treeOf } from "./api/queries.ts";
import { isFullyPromoted } from "./api/subject.ts";
import type { RolloutTree } from "./api/view/index.ts";
import { summaryOf } from "./api/view/summary.ts";
import type { RecentErrors } from "./errors.ts";
import { restartBlockOf } from "./restart/budgets.ts";
import { hashOf, revisionNumberOf } from "./sets/revision.ts";
import { isRouted, pauseMs, stepsOf } from "./spec.ts";
import { conditionOf } from "./status/conditions.ts";
import { exposureOf } from "./status/exposure.ts";
import { zeroHold } from "./zero.ts";

interface WhyContext {
  readonly slipwayNamespace: string;
  /** Why the last pass over the Rollout failed, if it did, and on this replica. */
  readonly lastError: string | undefined;
  readonly now: number;
}

export function rolloutExplainer(
  context: AnalysisContext,
  slipwayNamespace: string,
  errors: RecentErrors,
): Explainer<Rollout> {
  return explainer(Rollout, async (rollout) => {
    const explanation = explainRollout(
      await treeOf(rollout, { cluster: context.cluster.viewer, scope: context.scope }),
      {
        slipwayNamespace,
        lastError: errors.messageOf(keyOf(rollout.metadata)),
        now: Date.now(),
      },
    );
    return withSyncProblems(withRestartBlock(explanation, rollout), rollout, context);
  });
}

/** They are told in any state, because the harm is done at each sync and may be over by the time that somebody asks. */
async function withSyncProblems(
  explanation: Explanation,
  rollout: Rollout,
  { client, cluster }: AnalysisContext,
): Promise<Explanation> {
  const application = await applicationOf(client, Rollout, rollout);
  if (application === undefined) return explanation;
  const services = await Promise.all(
    servicesNamedBy(rollout).map((name) =>
      cluster.viewer.get(Service, { namespace: namespaceOf(rollout), name }),
    ),
  );
  const problems = syncProblems(
    application,
    rollout,
    services.filter((service) => service !== undefined),
  );
  if (problems.length === 0) return explanation;
  const edit = ["kubectl", "edit", "application", application.metadata.name];
  return {
    ...explanation,
    message: [explanation.message, ...problems].join(". "),
    remedies: [commandRemedy(application, edit, "change how it syncs"), ...(explanation.remedies ?? [])],
  };
}

function explainRollout(tree: RolloutTree, { slipwayNamespace, lastError, now }: WhyContext): Explanation {
  const { rollout, scope, stale } = tree;
  const { phase, message } = summaryOf(tree);
  if (!scope.handled) return handledByAnother(scope.reason);
  if (phase === "Healthy")
    return (
      overwritten(rollout, "cannot keep its route") ?? {
        state: "Settled",
        message: "is healthy, with no update under way",
      }
    );
  return (
    withExposure(explainError(tree, now), rollout, lastError) ??
    overwritten(rollout, `is held${positionOf(rollout)}`) ??
    manualHold(rollout) ??
    scaledToZero(rollout) ??
    (stale ? heldByStaleBus(slipwayNamespace) : undefined) ??
    (lastError === undefined ? undefined : { state: "Stuck", message: `cannot go on: ${lastError}` }) ??
    pause(tree, now) ??
    progress(tree, message, now)
  );
}

/** An abort is not over while the aborted revision gets requests. That is then the cause, and not the failed gate. */
function withExposure(
  explanation: Explanation | undefined,
  rollout: Rollout,
  lastError: string | undefined,
): Explanation | undefined {
  const exposure = exposureOf(rollout, rollout.status ?? {});
  if (explanation === undefined || exposure === undefined) return explanation;
  const cause = lastError === undefined ? "" : ` (${lastError})`;
  return {
    ...explanation,
    next: [],
    message: `has not finished its abort: ${exposure}${cause}. It ${explanation.message}`,
  };
}

function explainError(tree: RolloutTree, now: number): Explanation | undefined {
  const { rollout } = tree;
  const { metadata, status = {} } = rollout;
  const [invalid, progressing] = [conditionOf(status, "InvalidSpec"), conditionOf(status, "Progressing")];
  const fix = commandRemedy(
    rollout,
    ["kubectl", "edit", "rollout", metadata.name],
    "fix it, or create what it names",
  );

  if (invalid) return { state: "Stuck", message: `is invalid: ${invalid.message}`, remedies: [fix] };
  if (status.abort)
    return {
      state: "Stuck",
      message:
        progressing?.reason === "RolloutAborted" ? `is aborted: ${progressing.message}` : "is being aborted",
      remedies: [
        commandRemedy(rollout, ["slipway", "retry", metadata.name], "try the update again"),
        ...undoing(tree),
      ],
      next: gatesOf(tree, (phase) => phase === "Failed" || phase === "Error"),
    };
  if (progressing?.reason === "ReplicaSetCreateError")
    return {
      state: "Stuck",
      message: `cannot create its ReplicaSet: ${progressing.message}`,
      remedies: [fix],
    };
  if (progressing?.reason !== "ProgressDeadlineExceeded") return undefined;
  const { part, ...rest } = waitingOn(tree, now);
  return {
    state: "Stuck",
    message: `is past its progress deadline${positionOf(rollout)}`,
    part: part && { ...part, state: "Stuck" },
    ...rest,
  };
}

/** A bare `undo` goes to the revision before this one, which may have been aborted too. */
function undoing({ rollout, replicaSets }: RolloutTree): ReturnType<typeof commandRemedy>[] {
  const { stableRS, currentPodHash } = rollout.status ?? {};
  return replicaSets
    .filter((set) => hashOf(set) === stableRS && stableRS !== currentPodHash)
    .map((set) => ["slipway", "undo", rollout.metadata.name, `--to-revision=${revisionNumberOf(set)}`])
    .map((words) => commandRemedy(rollout, words, "put back the stable pod template"));
}

function overwritten({ status = {} }: Rollout, effect: string): Explanation | undefined {
  const contest = conditionOf(status, "RouteOverwritten");
  return contest && { state: "Stuck", message: `${effect}: ${contest.message}` };
}

function manualHold(rollout: Rollout): Explanation | undefined {
  const freeze = isFullyPromoted(rollout) ? undefined : freezeOf(rollout);
  if (freeze !== undefined) {
    const thaw = commandRemedy(rollout, ["slipway", "thaw"], "thaw the namespace");
    return { state: "Waiting", message: `is ${freeze}`, remedies: [thaw] };
  }
  if (!rollout.spec.paused) return undefined;
  return { state: "Waiting", message: "was paused by hand", remedies: [promotion(rollout)] };
}

function scaledToZero(rollout: Rollout): Explanation | undefined {
  const hold = zeroHold({ rollout, status: rollout.status ?? {} });
  if (hold === undefined) return undefined;
  const { name } = rollout.metadata;
  return {
    state: "Waiting",
    message: `is ${hold}`,
    remedies: [
      commandRemedy(rollout, ["kubectl", "scale", "rollout", name, "--replicas=1"], "give it a pod"),
      commandRemedy(rollout, ["slipway", "promote", name, "--full"], "promote it untested"),
    ],
  };
}

/** A restart goes on beside an update, so what blocks it is told in addition to whatever the update waits for. */
function withRestartBlock(explanation: Explanation, rollout: Rollout): Explanation {
  const block = restartBlockOf(rollout.status ?? {});
  if (block === undefined) return explanation;
  const message = `cannot restart its pods: ${block}`;
  const look = commandRemedy(rollout, ["kubectl", "get", "poddisruptionbudgets"], "see what each one allows");
  if (explanation.state === "Moving" && isFullyPromoted(rollout))
    return { ...explanation, state: "Stuck", message, remedies: [look] };
  return {
    ...explanation,
    message: `${explanation.message}, and ${message}`,
    remedies: [...(explanation.remedies ?? []), look],
  };
}

function pause(tree: RolloutTree, now: number): Explanation | undefined {
  const { rollout } = tree;
  const { pauseConditions = [], currentStepIndex = 0 } = rollout.status ?? {};
  const abort = commandRemedy(
    rollout,
    ["slipway", "abort", rollout.metadata.name],
    "go back to the stable revision",
  );
  const paused = `is paused${positionOf(rollout)}`;
  const [first] = pauseConditions;
  if (first === undefined) return undefined;

  if (pauseConditions.some(({ reason }) => reason.startsWith("Inconclusive")))
    return {
      state: "Waiting",
      message: `${paused} for a person to judge an inconclusive result`,
      remedies: [promotion(rollout), abort],
      next: gatesOf(tree, (phase) => phase === "Inconclusive"),
    };

  const { blueGreen } = rollout.spec.strategy ?? {};
  const measuring = blueGreen ? gatesOf(tree, (phase) => !isCompleted(phase)) : [];
  if (measuring.length > 0) return { state: "Moving", message: "waits for its analysis", next: measuring };
  const timer = blueGreen?.autoPromotionEnabled === false ? undefined : blueGreen?.autoPromotionSeconds;
  const duration = timer ?? stepsOf(rollout)[currentStepIndex]?.pause?.duration;
  if (duration === undefined)
    return {
      state: "Waiting",
      message: `${paused} until it is promoted`,
      remedies: [promotion(rollout), abort],
    };
  const end = Date.parse(first.startTime) + (pauseMs(duration) ?? 0);
  if (end <= now) return undefined;
  return {
    state: "Waiting",
    message: `${paused} until ${timestamp(end)}`,
    remedies: [promotion(rollout, "end the pause now")],
  };
}

function progress(tree: RolloutTree, message: string, now: number): Explanation {
  const moving = `is progressing${positionOf(tree.rollout)}${causeSuffix(message)}`;
  return { state: "Moving", message: moving, ...waitingOn(tree, now) };
}

/**
 * What the update waits for: pods first, then traffic, then analysis. A step that only measures does not wait for pods.
 */
function waitingOn(tree: RolloutTree, now: number): Pick<Explanation, "part" | "next" | "remedies"> {
  const { rollout, replicaSets, pods } = tree;
  const { name } = rollout.metadata;
  const isLatest = (set: (typeof replicaSets)[number]): boolean =>
    hashOf(set) === rollout.status?.currentPodHash;
  const part = shortageIn(
    replicaSets.toSorted((a, b) => Number(isLatest(b)) - Number(isLatest(a))),
    pods,
    now,
  );
  const abort = commandRemedy(rollout, ["slipway", "abort", name], "go back to the stable revision");
  const remedies = isFullyPromoted(rollout) ? [] : [abort];
  const gates = gatesOf(tree, (phase) => !isCompleted(phase));
  const step = stepsOf(rollout)[rollout.status?.currentStepIndex ?? 0];
  const isMeasuring = gates.length > 0 && (step?.analysis ?? step?.experiment) !== undefined;
  if (part && !isMeasuring) return { part, remedies };
  const route =
    isRouted(rollout) || rollout.spec.strategy?.blueGreen ? [siblingSubject(rollout, ROUTE, name)] : [];
  return { next: [...route, ...gates], remedies };
}

/** The runs and the Experiment of this attempt whose phase passes the test. */
function gatesOf(
  { rollout, runs, experiments }: RolloutTree,
  test: (phase: string) => boolean,
): NonNullable<Explanation["next"]> {
  const { status = {} } = rollout;
  // An abort clears the Experiment's name.
  const tried = status.abort
    ? experiments
        .filter((each) => hashOf(each) === status.currentPodHash)
        .toSorted(byAge)
        .at(-1)
    : undefined;
  const names = [
    status.canary?.currentExperiment ?? tried?.metadata.name,
    ...Object.values(runsNamedIn(status)).map((run) => run?.name),
  ];
  return [...experiments, ...runs]
    .filter((gate) => isControlledBy(gate, rollout) && names.includes(gate.metadata.name))
    .filter((gate) => test(gate.status?.phase ?? "Pending"))
    .map(({ kind, metadata }) => siblingSubject(rollout, kind, metadata.name));
}

/** The command names the revision and the step, so it ends no later pause if it is run late, or by two people. */
function promotion(
  rollout: Rollout,
  effect = pauseEndingOf(rollout)?.effect ?? "",
): ReturnType<typeof commandRemedy> {
  const [revision, index] = [revisionNumberOf(rollout), rollout.status?.currentStepIndex ?? 0];
  const preconditions = [
    ...(revision > 0 ? [`--revision=${revision}`] : []),
    ...(index < stepsOf(rollout).length ? [`--step=${index + 1}`] : []),
  ];
  return commandRemedy(rollout, ["slipway", "promote", rollout.metadata.name, ...preconditions], effect);
}

function positionOf(rollout: Rollout): string {
  const [index, count] = [rollout.status?.currentStepIndex ?? 0, stepsOf(rollout).length];
  return index < count ? ` at step ${index + 1} of ${count}` : "";
}
