// Which Freight a request means.
import { invalidArgument } from "@slipway/api/errors";
import type { ClusterView } from "@slipway/cluster";
import { Freight, type FreightContents, KARGO } from "@slipway/resources";
import { isLabelValue } from "../model/alias.ts";
import { newestFirst } from "../reconcilers/stages/availability.ts";
import { notFound, type ProjectRef } from "./requests.ts";

const SELECTOR = /^(?:tag=(?<tag>.+?)(?:,commit=(?<both>.+))?|commit=(?<commit>.+))$/s;
/** As git abbreviates. A shorter start could be meant as a tag. */
const MIN_START_LENGTH = 7;
const BUILT_FROM = "org.opencontainers.image.revision";
const MAX_NAMED = 5;

/** Reads live, and lists all of the Project's Freight only if neither a name nor an alias finds it. */
export async function freightThatCouldBe(ref: ProjectRef, cluster: ClusterView): Promise<Freight[]> {
  const { namespace, name } = ref;
  const named = await cluster.refresh(Freight, ref);
  if (named) return [named];
  const selector = { matchLabels: { [KARGO.alias]: name } };
  const labelled = isLabelValue(name) ? await cluster.live.list(Freight, { namespace, selector }) : [];
  return labelled.some(({ alias }) => alias === name) ? labelled : cluster.live.list(Freight, { namespace });
}

/** A name wins, and then an alias. The other readings are equals, so that none hides another. */
export function freightMatching(text: string, all: readonly Freight[]): Freight[] {
  const selector = SELECTOR.exec(text)?.groups;
  if (selector) {
    const { tag, both, commit = both } = selector;
    if (commit !== undefined && commit.length < MIN_START_LENGTH)
      throw invalidArgument(`give at least ${MIN_START_LENGTH} characters of the commit`);
    return all.filter((each) => (!tag || hasTag(each, tag)) && (!commit || hasCommit(each, commit)));
  }
  const readings = [
    all.filter(({ metadata }) => metadata.name === text),
    all.filter(({ alias }) => alias === text),
    all.filter((each) => isStartOf(each.metadata.name, text) || hasTag(each, text) || hasCommit(each, text)),
  ];
  return readings.find((matches) => matches.length > 0) ?? [];
}

/** The only match, among those that `isWanted` if there are any. */
export function freightCalled(
  ref: ProjectRef,
  all: readonly Freight[],
  isWanted: (freight: Freight) => boolean = () => true,
): Freight {
  const matches = freightMatching(ref.name, all);
  const wanted = matches.some(isWanted) ? matches.filter(isWanted) : matches;
  const [found, another] = wanted;
  if (found === undefined) throw notFound("Freight", ref);
  if (another === undefined) return found;

  const names = wanted.toSorted(newestFirst).map(called);
  const more = names.length > MAX_NAMED ? [`${names.length - MAX_NAMED} more`] : [];
  throw invalidArgument(
    `"${ref.name}" could be the Freight ${[...names.slice(0, MAX_NAMED), ...more].join(" or ")}`,
  );
}

export function called({ alias, metadata }: Freight): string {
  return alias || metadata.name;
}

function hasTag(
  { commits = [], images = [], charts = [], artifacts = [] }: FreightContents,
  tag: string,
): boolean {
  return (
    [...commits, ...images].some((each) => each.tag === tag) ||
    [...charts, ...artifacts].some(({ version }) => version === tag)
  );
}

/** Or an image that was built from it. */
function hasCommit({ commits = [], images = [] }: FreightContents, start: string): boolean {
  const ids = [...commits.map(({ id }) => id), ...images.map(({ annotations }) => annotations?.[BUILT_FROM])];
  return ids.some((id) => isStartOf(id, start));
}

export function isStartOf(id: string | undefined, start: string): boolean {
  return start.length >= MIN_START_LENGTH && id?.startsWith(start.toLowerCase()) === true;
}
