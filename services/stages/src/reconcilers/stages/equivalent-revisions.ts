// A commit can move a branch without changing an Application's manifests. Argo CD then finds the cluster Synced with
// the new revision, though it never synced that. This holds whatever the Application reads, in its path or outside it.
import { type Application, type Revisions, revisionsIn, type StageHealth } from "@slipway/resources";
import { z } from "zod";
import { isBehindItsSync, isSyncing } from "../../clients/argo-cd/report.ts";

const equivalence = z.object({ source: z.int(), revision: z.string(), sameAs: z.string() });

/** The source with this index gives the same manifests at `revision` as at `sameAs`, which was promoted. */
export type Equivalence = z.infer<typeof equivalence>;

const applicationStatus = z.object({
  Namespace: z.string(),
  Name: z.string(),
  equivalentRevisions: z.array(equivalence).optional(),
});
const healthOutput = z.array(z.object({ applicationStatuses: z.array(applicationStatus) }));

/**
 * Those that the Application is now compared with, or was last synced to. They are kept in the Stage's health, because
 * the evidence is gone once the cluster drifts, or somebody syncs the new revision.
 */
export function equivalentRevisions(
  application: Application,
  desired: readonly string[],
  stored: StageHealth | undefined,
): Equivalence[] {
  const { sync, operationState: state, history = [] } = application.status ?? {};
  const remembered = rememberedIn(stored, application);
  const applied = [state?.syncResult ?? {}, ...history.slice(-1)];
  const isSame =
    sync?.status === "Synced" &&
    !isSyncing(application) &&
    !isBehindItsSync(application.status) &&
    applied.every((each) => wrongSource(each, desired, remembered) < 0);

  return desired.flatMap((sameAs, source) => {
    const [compared, ...others] = [sync, ...applied].map((each) => revisionsIn(each)[source]);
    const kept = remembered
      .filter((each) => each.source === source && each.sameAs === sameAs)
      .map(({ revision }) => revision)
      .filter((revision) => revision === compared || others.includes(revision));
    const found = isSame && sameAs && compared && compared !== sameAs ? [compared] : [];
    return [...new Set([...kept, ...found])].map((revision) => ({ source, revision, sameAs }));
  });
}

/** The index of the first source that is neither at its desired revision nor at an equivalent one, or -1. */
export function wrongSource(
  at: Revisions | undefined,
  desired: readonly string[],
  equivalents: readonly Equivalence[],
): number {
  const revisions = revisionsIn(at);
  return desired.findIndex(
    (wanted, source) =>
      wanted !== "" &&
      wanted !== revisions[source] &&
      !equivalents.some(
        (each) => each.source === source && each.revision === revisions[source] && each.sameAs === wanted,
      ),
  );
}

function rememberedIn(health: StageHealth | undefined, { metadata }: Application): Equivalence[] {
  const statuses = healthOutput.safeParse(health?.output).data?.[0]?.applicationStatuses;
  const own = statuses?.find(
    ({ Namespace, Name }) => Namespace === metadata.namespace && Name === metadata.name,
  );
  return own?.equivalentRevisions ?? [];
}
