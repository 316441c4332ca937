// Which Freight a Stage may have. One rule serves manual and automatic promotion.
import { tryParseDuration } from "@slipway/expr/duration";
import type { Freight, FreightRequest, Origin, Stage } from "@slipway/resources";

/** Parsing the times would be most of the cost of sorting. */
const discoveryTimes = new WeakMap<Freight, number>();

export function isAvailable(freight: Freight, stage: Stage, now: number): boolean {
  return availableFrom(freight, stage, now) <= now;
}

/** When the Freight is available if nothing but time moves: `now` if it is already, and Infinity for never. */
export function availableFrom(freight: Freight, stage: Stage, now: number): number {
  const request = requestFor(stage, freight.origin);
  if (request === undefined) return Infinity;
  const { direct, stages = [], availabilityStrategy, requiredSoakTime } = request.sources;
  if (direct || entryFor(freight.status?.approvedFor, stage.metadata.name)) return now;
  if (stages.length === 0) return Infinity;

  // A soak time that cannot be read is never met.
  const required = requiredSoakTime ? (tryParseDuration(requiredSoakTime) ?? Infinity) : 0;
  const times = stages.map((upstream) => Math.max(now, soakedAt(freight, upstream, required)));
  return availabilityStrategy === "All" ? Math.max(...times) : Math.min(...times);
}

/** What auto-promotion would choose from this origin. */
export function candidateFor(
  stage: Stage,
  origin: Origin,
  allFreight: readonly Freight[],
  now: number,
): Freight | undefined {
  const sources = requestFor(stage, origin)?.sources;
  const fromOrigin = allFreight.filter(
    (freight) => isSameOrigin(freight.origin, origin) && freight.metadata.deletionTimestamp === undefined,
  );
  const available = (freight: Freight): boolean => isAvailable(freight, stage, now);
  if (sources?.autoPromotionOptions?.selectionPolicy !== "MatchUpstream")
    return fromOrigin
      .filter(available)
      .reduce<Freight | undefined>(
        (best, each) => (best && newestFirst(best, each) < 0 ? best : each),
        undefined,
      );

  const [upstream = ""] = sources.stages ?? [];
  // Two claim the upstream Stage for a moment, while one replaces the other.
  const there = fromOrigin.filter(({ status }) => entryFor(status?.currentlyIn, upstream));
  return there.length === 1 ? there.find(available) : undefined;
}

export function requestFor({ spec }: Stage, origin: Origin): FreightRequest | undefined {
  return spec.requestedFreight.find((request) => isSameOrigin(request.origin, origin));
}

export function newestFirst(a: Freight, b: Freight): number {
  return discoveredAt(b) - discoveredAt(a) || (a.metadata.name < b.metadata.name ? 1 : -1);
}

export function discoveredAt(freight: Freight): number {
  const time =
    discoveryTimes.get(freight) ?? Date.parse(freight.discoveredAt ?? freight.metadata.creationTimestamp);
  discoveryTimes.set(freight, time);
  return time;
}

/** A Stage can be named `constructor`, which every object seems to have. */
export function entryFor<T>(byStage: Readonly<Record<string, T>> | undefined, stage: string): T | undefined {
  return byStage !== undefined && Object.hasOwn(byStage, stage) ? byStage[stage] : undefined;
}

function soakedAt({ status }: Freight, stage: string, requiredMs: number): number {
  const verified = entryFor(status?.verifiedIn, stage);
  if (verified === undefined) return Infinity;
  if ((tryParseDuration(verified.longestSoak ?? "0s") ?? 0) >= requiredMs) return -Infinity;
  const since = entryFor(status?.currentlyIn, stage)?.since;
  return since === undefined ? Infinity : Date.parse(since) + requiredMs;
}

function isSameOrigin(a: Origin, b: Origin): boolean {
  return a.kind === b.kind && a.name === b.name;
}
