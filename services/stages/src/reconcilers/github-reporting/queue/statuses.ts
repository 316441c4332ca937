import { type Application, DEPLOYMENT_URL, isDeleting, revisionsIn } from "@slipway/resources";
import { webUrl } from "../addresses.ts";
import { asHealth, asPhase, type DeploymentEntry, type StatusReport } from "../state.ts";
import { cut } from "../markdown.ts";
import { healthErrors, type SyncProgress, SETTLE_MS, syncErrors } from "../sync.ts";

const MAX_DESCRIPTION = 140;
const MAX_URL = 2000;
const RELEASED = { heldUntil: undefined, replacedAt: undefined };

type Change = StatusReport["change"];

export interface StatusPlan {
  readonly entry: DeploymentEntry;
  /** In the order in which they happened. */
  readonly changes: readonly Change[];
}

export function deploymentUrlOf({ metadata }: Application): string | undefined {
  return metadata.annotations?.[DEPLOYMENT_URL]?.trim().slice(0, MAX_URL);
}

export function planStatuses(before: DeploymentEntry, progress: SyncProgress): StatusPlan {
  const { application, isNewPhase, phase, health, now } = progress;
  const url = deploymentUrlOf(application);
  if (!url) return { entry: {}, changes: [] };

  // A sync usually follows when a deployment is replaced, so wait: a `success` is never taken back.
  const isReplacement = before.url !== undefined && !before.notFound;
  const hold = isReplacement ? { heldUntil: now + SETTLE_MS, replacedAt: now } : { heldUntil: now };
  let entry: DeploymentEntry = url === before.url ? before : { url, ...hold };
  if (isNewPhase) entry = { ...entry, health: undefined, ...RELEASED };

  const isMissing = application.status?.health?.status === "Missing";
  const absence = isDeleting(application) ? "Deleting" : isMissing ? "Missing" : undefined;
  const changes: Change[] = absence && absence !== entry.absence ? [absence] : [];
  entry = { ...entry, absence, ...(absence && { health: undefined }) };
  if (absence === "Deleting") return { entry, changes };

  const isLate = entry.heldUntil !== undefined;
  const isHeld =
    now < (entry.heldUntil ?? now) || awaitsRefresh(application, entry) || awaitsSync(application);
  if (isLate && phase && phase !== "Running" && isHeld) return { entry, changes };

  // A deployment that was named after the sync gets only the current status.
  const isNews = entry.isQueued ? phase !== "Running" : isNewPhase;
  if (phase && (isLate ? !health && !absence : isNews)) changes.push(phase);
  if (health && health !== entry.health) changes.push(health);
  const isQueued = changes.length > 0 ? changes.at(-1) === "Running" : entry.isQueued;
  return { entry: { ...entry, isQueued, health: health ?? entry.health, ...RELEASED }, changes };
}

function awaitsRefresh({ status }: Application, { replacedAt }: DeploymentEntry): boolean {
  return replacedAt !== undefined && Date.parse(status?.reconciledAt ?? "") < replacedAt;
}

/** Argo CD does not try a revision twice, so one whose sync failed stays OutOfSync with nothing to follow. */
function awaitsSync({ operation, status }: Application): boolean {
  const [wanted, tried] = [revisionsIn(status?.sync), revisionsIn(status?.operationState?.syncResult)];
  const wasTried = wanted.length > 0 && wanted.join() === tried.join();
  return operation !== undefined || (status?.sync?.status === "OutOfSync" && !wasTried);
}

export function describeStatus(
  change: Change,
  application: Application,
): Pick<StatusReport, "description" | "environmentUrl"> {
  if (!asPhase(change) && !asHealth(change)) return { description: "" };

  const { operationState, summary } = application.status ?? {};
  const lines = asHealth(change)
    ? healthErrors(application).map(({ resource, status, message }) => `${resource}: ${status}: ${message}\n`)
    : operationState?.syncResult &&
      syncErrors(application).map(({ resource, message }) => `${resource}: ${message}\n`);
  // Argo CD allows a title before the address.
  const external = summary?.externalURLs?.[0]?.replace(/^[^|]*\|/, "");
  return {
    description: lines ? cut(`${change}:\n${lines.join("")}`, MAX_DESCRIPTION) : "",
    environmentUrl: (external?.length ?? 0) > MAX_URL ? undefined : webUrl(external),
  };
}
