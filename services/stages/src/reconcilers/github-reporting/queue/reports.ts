import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Event } from "@slipway/kube";
import type { Application, ApplicationHealth } from "@slipway/resources";
import { deploymentAt } from "../addresses.ts";
import { syncedCommits, syncedRevisions } from "../commits.ts";
import { EMPTY_STATE, type ReportingState, stateOf, type Report } from "../state.ts";
import { deploymentNotAllowed, failed, invalidUrl } from "../events.ts";
import { permissionFor, type Permissions } from "../permission.ts";
import { describeComment, planComments } from "./comments.ts";
import { deploymentUrlOf, describeStatus, planStatuses, type StatusPlan } from "./statuses.ts";
import {
  followSync,
  lastOperationAt,
  type SyncProgress,
  phaseOf,
  reportableHealth,
  withoutDryRun,
} from "../sync.ts";

/** Half of what Kubernetes allows for an object's annotations. */
const MAX_OUTBOX_BYTES = 128 * 1024;

interface QueueInput extends Permissions {
  readonly application: Application;
  readonly record: ApplicationHealth | undefined;
  /** When reporting first ran in this cluster. */
  readonly firstStart: number;
  /** Set while Argo CD's Healthy is not yet verified. */
  readonly ignoreHealth?: boolean;
}

export interface QueueUpdate {
  /** Its outbox is all that is still to be reported. */
  readonly state: ReportingState;
  /** To record once the state is stored. */
  readonly events: readonly Event[];
  readonly wakeAt: number | undefined;
}

/** Compares the Application with what was last seen of it, and queues a report for each difference. */
export function queueReports(input: QueueInput, now: number): QueueUpdate {
  const { record, host } = input;
  const stored = stateOf(record);
  const before = stored ?? inheritedFrom(input);
  const application = withoutDryRun(input.application, before);
  const { seen, isNewPhase } = followSync(before, application);
  const assessment = input.ignoreHealth ? undefined : reportableHealth(application);
  const progress: SyncProgress = {
    application,
    isNewPhase,
    phase: phaseOf(application),
    health: assessment && assessment.from <= now ? assessment.health : undefined,
    now,
  };
  const namedUrl = deploymentUrlOf(application);
  const deployment = deploymentAt(namedUrl ?? "", host);
  const permission = deployment ? permissionFor(application, deployment, input) : "allowed";
  // A URL that is allowed later then counts as new, and gets the present state.
  const refusedUrl = permission === "denied" ? namedUrl : undefined;
  const statuses: StatusPlan =
    permission === "allowed"
      ? planStatuses(before.deployment, progress)
      : { entry: { refusedUrl }, changes: [] };
  const comments = planComments(before, progress);

  const { url } = statuses.entry;
  const commits = syncedCommits(application, host).filter(
    (commit) => permissionFor(application, commit, input) === "allowed",
  );
  const queued = (...parts: unknown[]): Pick<Report, "id" | "queuedAt"> => ({
    id: hash("sha256", JSON.stringify([application.metadata.uid, seen.sync, ...parts])).slice(0, 20),
    queuedAt: now,
  });
  const reports: Report[] = [
    ...statuses.changes.flatMap((change): Report[] => {
      const details = { ...queued(change, url, now), ...describeStatus(change, application) };
      return deployment ? [{ kind: "status", change, deployment, ...details }] : [];
    }),
    ...comments.changes.flatMap((change): Report[] => {
      const details = { ...queued(change, commits), ...describeComment(change, application) };
      return commits.length > 0 || details.healthyRevision
        ? [{ kind: "comment", change, commits, ...details }]
        : [];
    }),
  ];

  const isNewUrl = url !== before.deployment.url;
  const abandoned = isNewUrl && before.deployment.notFound && deploymentAt(before.deployment.url ?? "", host);
  const all = [
    ...before.outbox.filter(
      (each) => each.kind !== "status" || !isDeepStrictEqual(each.deployment, abandoned),
    ),
    ...(stored === undefined && predatesReporting(input) ? [] : reports),
  ];
  const outbox = newestThatFit(all);
  const dropped = all.slice(0, all.length - outbox.length);
  const times = [assessment?.from ?? now, statuses.entry.heldUntil ?? now].filter((time) => time > now);
  return {
    state: { ...seen, deployment: statuses.entry, ...comments.entry, outbox },
    events: [
      ...(url && isNewUrl && !deployment ? [invalidUrl(host)] : []),
      ...(deployment && refusedUrl && refusedUrl !== before.deployment.refusedUrl
        ? [deploymentNotAllowed(deployment)]
        : []),
      ...dropped.map((report) => failed(report, "too many reports are waiting, so it is dropped")),
    ],
    wakeAt: times.length > 0 ? Math.min(...times) : undefined,
  };
}

/** The state for an Application that argocd-commenter reported on. It stores only the first source's revision. */
function inheritedFrom({ application, record }: QueueInput): ReportingState {
  const last = record?.status?.lastHealthyRevision;
  const [, ...others] = syncedRevisions(application);
  return { ...EMPTY_STATE, healthyRevisions: last ? [last, ...others] : undefined };
}

/** Whether an Application with no stored state has only changes from before reporting began, or that another tool reported. */
function predatesReporting({ application, record, firstStart }: QueueInput): boolean {
  const { creationTimestamp, deletionTimestamp = "" } = application.metadata;
  const times = [Date.parse(creationTimestamp), Date.parse(deletionTimestamp), lastOperationAt(application)];
  return record !== undefined || !times.some((time) => time >= firstStart);
}

function newestThatFit(reports: readonly Report[]): Report[] {
  let room = MAX_OUTBOX_BYTES;
  const fits = (report: Report): boolean => (room -= Buffer.byteLength(JSON.stringify(report))) >= 0;
  return reports.toReversed().filter(fits).toReversed();
}
