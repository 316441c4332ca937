import { blueGreenOf, isRouted } from "../spec.ts";
import { revisionsOf, type Update } from "../update.ts";
import type { Revision } from "./revision.ts";

/** The revisions that share the Rollout's requests. A preview, or a set that waits out its scale-down delay, does not. */
export function servingRevisions(update: Update): Revision[] {
  const { rollout, status, stable } = update;
  const all = revisionsOf(update);
  if (blueGreenOf(rollout)) {
    const active = all.find(({ hash }) => hash === status.blueGreen?.activeSelector);
    return active ? [active] : all;
  }
  if (!isRouted(rollout)) return all;

  const { weights } = status.canary ?? {};
  const weighted = [weights?.stable, weights?.canary].flatMap((side) =>
    side?.weight ? side.podTemplateHash : [],
  );
  return all.filter((revision) => revision === stable || weighted.includes(revision.hash));
}
