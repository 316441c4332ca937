import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Event } from "@slipway/kube";
import type { Application, ApplicationHealth } from "@slipway/resources";
import { deploymentAt } from "./addresses.ts";
import { syncedCommits, syncedRevisions } from "./commits.ts";
import { EMPTY_LEDGER, type Ledger, ledgerOf, type Report } from "./ledger.ts";
import { deploymentNotAllowed, failed, invalidUrl } from "./notices.ts";
import { permissionFor, type Permissions } from "./permission.ts";
import { describeComment, planComments } from "./plan-comments.ts";
import { deploymentUrlOf, describeStatus, planStatuses, type StatusPlan } from "./plan-statuses.ts";
import { lastOperationAt, type News, phaseOf, verdictOn } from "./sync.ts";

/** Half of what Kubernetes allows for an object's annotations. */
const MAX_OUTBOX_BYTES = 128 * 1024;

export interface Observed extends Permissions {
  readonly application: Application;
  readonly record: ApplicationHealth | undefined;
  /** When reporting first ran in this cluster. */
  readonly firstStart: number;
  /** Argo CD's Healthy is not yet proof. */
  readonly isHealthDoubted?: boolean;
}

export interface Plan {
  /** Its outbox is all that is still to be reported. */
  readonly ledger: Ledger;
  /** For once the ledger is stored. */
  readonly notices: readonly Event[];
  readonly wakeAt: number | undefined;
}

/** Compares the Application with what was last seen of it, and queues a report for each difference. */
export function plan(observed: Observed, now: number): Plan {
  const { application, record, host } = observed;
  const stored = ledgerOf(record);
  const before = stored ?? inheritedFrom(observed);
  const { startedAt: sync, phase } = application.status?.operationState ?? {};
  const verdict = observed.isHealthDoubted ? undefined : verdictOn(application);
  const news: News = {
    application,
    isNewPhase: sync !== before.sync || phase !== before.phase,
    phase: phaseOf(application),
    health: verdict && verdict.from <= now ? verdict.health : undefined,
    now,
  };
  const namedUrl = deploymentUrlOf(application);
  const deployment = deploymentAt(namedUrl ?? "", host);
  const permission = deployment ? permissionFor(application, deployment, observed) : "allowed";
  // A URL that is allowed later then counts as new, and gets the present state.
  const refusedUrl = permission === "refused" ? namedUrl : undefined;
  const statuses: StatusPlan =
    permission === "allowed" ? planStatuses(before.deployment, news) : { entry: { refusedUrl }, changes: [] };
  const comments = planComments(before, news);

  const { url } = statuses.entry;
  const commits = syncedCommits(application, host).filter(
    (commit) => permissionFor(application, commit, observed) === "allowed",
  );
  const queued = (...parts: unknown[]): Pick<Report, "id" | "queuedAt"> => ({
    id: hash("sha256", JSON.stringify([application.metadata.uid, sync, ...parts])).slice(0, 20),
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
    ...(stored === undefined && isHistory(observed) ? [] : reports),
  ];
  const outbox = newestThatFit(all);
  const dropped = all.slice(0, all.length - outbox.length);
  const times = [verdict?.from ?? now, statuses.entry.heldUntil ?? now].filter((time) => time > now);
  return {
    ledger: { sync, phase, deployment: statuses.entry, ...comments.entry, outbox },
    notices: [
      ...(url && isNewUrl && !deployment ? [invalidUrl(host)] : []),
      ...(deployment && refusedUrl && refusedUrl !== before.deployment.refusedUrl
        ? [deploymentNotAllowed(deployment)]
        : []),
      ...dropped.map((report) => failed(report, "too many reports are waiting, so it is dropped")),
    ],
    wakeAt: times.length > 0 ? Math.min(...times) : undefined,
  };
}

/** All that argocd-commenter leaves behind is the revision of the first source. */
function inheritedFrom({ application, record }: Observed): Ledger {
  const last = record?.status?.lastHealthyRevision;
  const [, ...others] = syncedRevisions(application);
  return { ...EMPTY_LEDGER, healthyRevisions: last ? [last, ...others] : undefined };
}

/** For an Application with no ledger. A record without one shows that somebody has reported on it before. */
function isHistory({ application, record, firstStart }: Observed): boolean {
  const { creationTimestamp, deletionTimestamp = "" } = application.metadata;
  const times = [Date.parse(creationTimestamp), Date.parse(deletionTimestamp), lastOperationAt(application)];
  return record !== undefined || !times.some((time) => time >= firstStart);
}

function newestThatFit(reports: readonly Report[]): Report[] {
  let room = MAX_OUTBOX_BYTES;
  const fits = (report: Report): boolean => (room -= Buffer.byteLength(JSON.stringify(report))) >= 0;
  return reports.toReversed().filter(fits).toReversed();
}
