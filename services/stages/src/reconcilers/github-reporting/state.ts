import {
  type Application,
  type ApplicationHealth,
  controllerOf,
  GITHUB_REPORTS,
  isDeleting,
  type StringMap,
} from "@slipway/resources";
import { z } from "zod";
import { deploymentName, repositoryName, revisionName } from "./addresses.ts";

/** A finalizer that keeps the record, after its Application is deleted, until every report is sent. */
const UNDELIVERED = "slipway/undelivered-reports";

const text = z.string();
const phase = z.enum(["Running", "Succeeded", "Failed", "Error"]);
const health = z.enum(["Healthy", "Degraded"]);
const absence = z.enum(["Missing", "Deleting"]);

const queued = { id: z.string().regex(/^[0-9a-f]+$/), queuedAt: z.number() };

const statusReport = z.object({
  ...queued,
  kind: z.literal("status"),
  change: z.union([phase, health, absence]),
  deployment: deploymentName,
  description: text,
  environmentUrl: text.optional(),
});

const resourceError = z.object({ status: text, resource: text, message: text });
const commit = repositoryName.extend({ revision: revisionName, paths: z.array(text) });

const commentReport = z.object({
  ...queued,
  kind: z.literal("comment"),
  change: z.union([phase, health]),
  commits: z.array(commit),
  problems: z.array(resourceError),
  /** How many more errors there were than fit in `problems`. */
  omitted: z.int(),
  /** Becomes `status.lastHealthyRevision` on delivery. */
  healthyRevision: text.optional(),
});

const deploymentEntry = z.object({
  url: text.optional(),
  /** In place of `url`, if the Application may not report to that repository. */
  refusedUrl: text.optional(),
  health: health.optional(),
  absence: absence.optional(),
  /** GitHub last answered that there is no such deployment. */
  notFound: z.boolean().optional(),
  /** It has been told that a sync began, and not yet how that ended. */
  isQueued: z.boolean().optional(),
  /** The URL was set after the sync's last change, which is not reported to it before this time. */
  heldUntil: z.number().optional(),
  /** The URL replaced a real deployment's at this time, and is held until Argo CD has looked at git again. */
  replacedAt: z.number().optional(),
});

const reportingState = z.object({
  /** The `startedAt` of the latest sync seen, and its phase. */
  sync: text.optional(),
  phase: text.optional(),
  /** How the last sync to end did so, and at which revisions. */
  outcome: z.object({ phase, revisions: z.array(text) }).optional(),
  deployment: deploymentEntry,
  commentedHealth: health.optional(),
  /** One for each source. */
  healthyRevisions: z.array(text).optional(),
  /** The reports that are not yet on GitHub. Oldest first. */
  outbox: z.array(z.discriminatedUnion("kind", [statusReport, commentReport])),
});

export type Phase = z.infer<typeof phase>;
export type Health = z.infer<typeof health>;
export type ResourceError = z.infer<typeof resourceError>;
export type Commit = z.infer<typeof commit>;
export type StatusReport = z.infer<typeof statusReport>;
export type CommentReport = z.infer<typeof commentReport>;
export type Report = StatusReport | CommentReport;
export type DeploymentEntry = z.infer<typeof deploymentEntry>;
export type ReportingState = z.infer<typeof reportingState>;

export const EMPTY_STATE: ReportingState = { deployment: {}, outbox: [] };

export const asPhase = (value: unknown): Phase | undefined => phase.safeParse(value).data;
export const asHealth = (value: unknown): Health | undefined => health.safeParse(value).data;

/** Undefined if the annotation is absent or invalid. */
export function stateOf(record: ApplicationHealth | undefined): ReportingState | undefined {
  try {
    return reportingState.parse(JSON.parse(record?.metadata.annotations?.[GITHUB_REPORTS] ?? ""));
  } catch {
    return undefined;
  }
}

export interface StateMetadata {
  readonly annotations: StringMap;
  readonly finalizers: readonly string[];
}

/** What to write so that `record` holds the state, or undefined if it does. */
export function metadataFor(
  wanted: ReportingState,
  record: ApplicationHealth | undefined,
  application: Application | undefined,
): StateMetadata | undefined {
  // Parsing puts the fields in one order.
  const json = JSON.stringify(reportingState.parse(wanted));
  const { annotations, finalizers = [] } = record?.metadata ?? {};
  const isKept = finalizers.includes(UNDELIVERED);
  // A foreground deletion removes the record first. Without the record, `inactive` would be posted again.
  const isNeeded = wanted.outbox.length > 0 || (application !== undefined && isDeleting(application));
  const keep = isNeeded && (isKept || record === undefined || !isDeleting(record));
  if (json === annotations?.[GITHUB_REPORTS] && keep === isKept) return undefined;
  return {
    annotations: { [GITHUB_REPORTS]: json },
    finalizers: [...finalizers.filter((each) => each !== UNDELIVERED), ...(keep ? [UNDELIVERED] : [])],
  };
}

/** False for a record that an earlier Application of the same name left behind. */
export function isRecordOf(record: ApplicationHealth, { metadata }: Application): boolean {
  return (controllerOf(record)?.uid ?? metadata.uid) === metadata.uid;
}
