// What Freight made by hand holds, and when Freight may be deleted. A refusal is thrown.
import { failedPrecondition, invalidArgument } from "@slipway/api/errors";
import { causeSuffix } from "@slipway/api/explain";
import type { ArtifactChoice } from "@slipway/api/stages";
import {
  findCondition,
  type Freight,
  type FreightContents,
  type Promotion,
  type Stage,
  type Warehouse,
} from "@slipway/resources";
import { originKey } from "../model/freight-identity.ts";
import { isFinished } from "../reconcilers/promotions/phase.ts";
import { currentFreight } from "../reconcilers/stages/observed.ts";
import { freightOf } from "../reconcilers/stages/queue.ts";
import { hasPassed, rollbackTargets } from "../reconcilers/stages/rollback.ts";
import { isConclusive } from "../reconcilers/warehouses/conditions.ts";
import { newestOf } from "../reconcilers/warehouses/newest.ts";
import { called, isStartOf } from "./choose-freight.ts";

interface Subscription {
  readonly repoURL?: string | undefined;
  readonly name?: string | undefined;
  readonly subscriptionName?: string | undefined;
}

/** The newest of each subscription, except where a choice says otherwise. */
export function chosenContents(
  { metadata, status }: Warehouse,
  choices: readonly ArtifactChoice[],
): FreightContents {
  const discovered = status?.discoveredArtifacts;
  const ready = findCondition(status?.conditions, "Ready");
  // After an edit or a failure, the stored artifacts may be those of an older spec.
  if (
    discovered === undefined ||
    status?.observedGeneration !== metadata.generation ||
    !isConclusive(ready?.reason)
  )
    throw failedPrecondition(
      `Warehouse "${metadata.name}" has not discovered its artifacts${causeSuffix(ready?.message)}`,
    );

  const uses = new Map(choices.map((choice): [ArtifactChoice, string[]] => [choice, []]));
  function narrowed<T>(
    subscription: Subscription,
    found: readonly T[] = [],
    has: (artifact: T, version: string) => boolean,
  ): T[] {
    const url = [subscription.repoURL, subscription.name].filter(Boolean).join("/");
    const names = [
      "",
      url,
      subscription.subscriptionName,
      url
        .replace(/(\.git)?\/*$/, "")
        .split("/")
        .at(-1),
    ];
    const [choice, another] = choices.filter(
      (each) => names.includes(each.subscription) && found.some((artifact) => has(artifact, each.version)),
    );
    if (another) throw invalidArgument(`two versions are given for ${url}`);
    if (found.length === 0)
      throw failedPrecondition(`Warehouse "${metadata.name}" has found nothing in ${url}`);
    if (choice) uses.get(choice)?.push(url);
    return found.filter((artifact) => choice === undefined || has(artifact, choice.version));
  }

  const { git, images, charts } = discovered;
  const contents = newestOf({
    git: git?.map((each) => ({
      ...each,
      commits: narrowed(
        each,
        each.commits,
        ({ id, tag }, version) => tag === version || isStartOf(id, version),
      ),
    })),
    images: images?.map((each) => ({
      ...each,
      references: narrowed(each, each.references, ({ tag, digest }, version) =>
        [tag, digest].includes(version),
      ),
    })),
    charts: charts?.map((each) => ({ ...each, versions: narrowed(each, each.versions, (a, b) => a === b) })),
  });
  for (const [{ subscription, version }, urls] of uses) {
    if (urls.length > 1)
      throw invalidArgument(`${urls.join(" and ")} both have "${version}": say which is meant`);
    if (urls.length === 0)
      throw failedPrecondition(
        `Warehouse "${metadata.name}" has not discovered "${version}"${subscription && ` in "${subscription}"`}. ` +
          "Refresh it for a new artifact, or raise its discoveryLimit for an old one",
      );
  }
  return contents;
}

export function requireUnused(
  freight: Freight,
  stages: readonly Stage[],
  promotions: readonly Promotion[],
): void {
  const { name } = freight.metadata;
  const refuse = (why: string): Error => failedPrecondition(`Freight "${called(freight)}" ${why}`);
  const holder = stages.find(({ status }) => currentFreight(status).includes(name));
  if (holder) throw refuse(`is in Stage "${holder.metadata.name}"`);

  // One that has just succeeded is in no Stage's history yet.
  const underWay = new Set(stages.map(({ status }) => status?.currentPromotion?.name));
  const carrier = promotions.find(
    (each) => freightOf(each) === name && (!isFinished(each) || underWay.has(each.metadata.name)),
  );
  if (carrier) throw refuse(`is being promoted to Stage "${carrier.spec.stage}"`);

  const dependant = stages.find(({ status = {} }) => {
    const origin = originKey(freight.origin);
    const earlier = status.freightHistory?.filter(hasPassed).map(({ items }) => items?.[origin]?.name);
    const previous = earlier?.find((each) => !currentFreight(status).includes(each ?? ""));
    return previous === name || rollbackTargets(status).includes(name);
  });
  if (dependant) throw refuse(`is what Stage "${dependant.metadata.name}" would go back to`);
}
