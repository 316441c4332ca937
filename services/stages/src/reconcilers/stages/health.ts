import {
  type Application,
  type HealthCheck,
  keyOf,
  type PromotionReference,
  revisionsIn,
  sourcesOf,
  type StageHealth,
  type StageStatus,
} from "@slipway/resources";
import { z } from "zod";
import {
  comparisonError,
  isBehindItsSync,
  isSyncing,
  mayPredateItsSync,
  outOfSync,
} from "../../clients/argo-cd/report.ts";
import { type Equivalence, equivalentRevisions, wrongSource } from "./equivalent-revisions.ts";

/** From best to worst. */
const STATES = ["Healthy", "NotApplicable", "Progressing", "Unknown", "Unhealthy"] as const;

interface HealthStatus {
  readonly state: (typeof STATES)[number];
  readonly issue?: string;
}

/** What keeps each Application's Rollouts from serving the release, by the Application's key. */
export type RolloutIssues = Readonly<Record<string, readonly string[]>>;

const NOT_ASSESSED: HealthStatus = { state: "Unknown", issue: "has not been assessed since its last sync" };

const applicationCheck = z.object({
  uses: z.string().startsWith("argocd-"),
  config: z.object({
    apps: z.array(
      z.object({
        name: z.string(),
        namespace: z
          .string()
          .nullish()
          .transform((namespace) => namespace || "argocd"),
        desiredRevisions: z.array(z.string()).nullish(),
      }),
    ),
  }),
});

type Expectation = z.infer<typeof applicationCheck>["config"]["apps"][number];

export const HEALTH_WHILE_PROMOTING: StageHealth = {
  status: "Unknown",
  issues: ["a Promotion is under way"],
};

export function checkedApplications(last: PromotionReference | undefined): Expectation[] {
  return (last?.status?.healthChecks ?? []).flatMap((check) => expectationsOf(check) ?? []);
}

/**
 * The health of what the last Promotion left behind. `unproven` is given for a release that is about to be verified and
 * has never passed. Its Applications must then also show that they run it.
 */
export function healthAfter(
  { lastPromotion: last, health: stored }: StageStatus,
  applications: readonly Application[],
  unproven?: RolloutIssues,
): StageHealth | undefined {
  if (last === undefined) return undefined;
  const { phase, healthChecks = [] } = last.status ?? {};
  if (phase !== "Succeeded") return { status: "Unknown", issues: [`the last Promotion ended ${phase}`] };

  const statuses = healthChecks.flatMap(
    (check): HealthStatus[] =>
      expectationsOf(check)?.map((expected) => healthAmong(applications, expected, stored, unproven)) ?? [
        {
          state: "Unknown",
          issue: `the health check "${check.uses}" is not supported, or its config is invalid`,
        },
      ],
  );
  const issues = statuses.flatMap(({ issue }) => issue ?? []);
  const applicationStatuses = applications.map((application) => {
    const { metadata, status } = application;
    const equivalents = checkedApplications(last)
      .filter((expected) => keyOf(expected) === keyOf(metadata))
      .flatMap(({ desiredRevisions }) => equivalentRevisions(application, desiredRevisions ?? [], stored));
    return {
      Namespace: metadata.namespace,
      Name: metadata.name,
      health: { status: status?.health?.status },
      sync: status?.sync,
      ...(equivalents.length > 0 && { equivalentRevisions: equivalents }),
    };
  });
  return {
    status: STATES.findLast((state) => statuses.some((each) => each.state === state)) ?? "Healthy",
    ...(issues.length > 0 && { issues }),
    ...(applications.length > 0 && { output: [{ applicationStatuses }] }),
  };
}

/** Whether Argo CD must look again before its report can be used. */
export function needsRefresh({ status }: Application, isUnproven: boolean): boolean {
  return (
    isBehindItsSync(status) ||
    (isUnproven && status?.health?.status === "Healthy" && mayPredateItsSync(status))
  );
}

/** Why a Healthy Application may still be running the release before, as far as Argo CD's report tells. */
function unconfirmedHealth(application: Application): HealthStatus | undefined {
  if (isSyncing(application)) return { state: "Unknown", issue: "has not finished syncing" };
  if (mayPredateItsSync(application.status)) return NOT_ASSESSED;
  const issue = outOfSync(application);
  return issue ? { state: "Progressing", issue } : undefined;
}

function expectationsOf(check: HealthCheck): Expectation[] | undefined {
  return applicationCheck.safeParse(check).data?.config.apps;
}

function healthAmong(
  applications: readonly Application[],
  expected: Expectation,
  stored: StageHealth | undefined,
  unproven: RolloutIssues | undefined,
): HealthStatus {
  const application = applications.find(({ metadata }) => keyOf(metadata) === keyOf(expected));
  const { state, issue }: HealthStatus = application
    ? healthOf(application, expected.desiredRevisions ?? [], stored, unproven)
    : { state: "Unknown", issue: "does not exist" };
  return { state, ...(issue && { issue: `Application ${keyOf(expected)} ${issue}` }) };
}

function healthOf(
  application: Application,
  desired: readonly string[],
  stored: StageHealth | undefined,
  unproven: RolloutIssues | undefined,
): HealthStatus {
  const { status } = application;
  if (isBehindItsSync(status)) return NOT_ASSESSED;

  const error = comparisonError(application);
  if (error) return { state: "Unhealthy", issue: error };

  const offTarget = desired.some(Boolean)
    ? revisionMismatch(application, desired, equivalentRevisions(application, desired, stored))
    : undefined;
  if (offTarget) return offTarget;

  const health = status?.health?.status || "Progressing";
  if (health === "Healthy") return (unproven && missingProof(application, unproven)) ?? { state: "Healthy" };
  const state = health === "Progressing" || health === "Suspended" ? "Progressing" : "Unhealthy";
  return { state, issue: `is ${health}` };
}

function missingProof(application: Application, rolloutIssues: RolloutIssues): HealthStatus | undefined {
  const unconfirmed = unconfirmedHealth(application);
  const issues = rolloutIssues[keyOf(application.metadata)] ?? [];
  if (unconfirmed || issues.length === 0) return unconfirmed;
  return { state: "Progressing", issue: `is Healthy, but ${issues.join(", and ")}` };
}

function revisionMismatch(
  application: Application,
  desired: readonly string[],
  equivalents: readonly Equivalence[],
): HealthStatus | undefined {
  const { operation, status } = application;
  if (operation || !status?.operationState?.finishedAt)
    return { state: "Unknown", issue: "has not finished syncing" };

  const [synced, sources] = [revisionsIn(status.sync), sourcesOf(application).length];
  if (synced.length !== sources || desired.length !== sources) {
    const counts = `${sources} sources, ${synced.length} synced revisions and ${desired.length} desired`;
    return { state: "Unknown", issue: `has ${counts}` };
  }
  const wrong = wrongSource(status.sync, desired, equivalents);
  if (wrong < 0) return undefined;
  return { state: "Unhealthy", issue: `is at revision ${synced[wrong]}, not ${desired[wrong]}` };
}
