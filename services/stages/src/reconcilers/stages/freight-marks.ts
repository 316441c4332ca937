// What a Stage writes under its own name in the status of Freight.
import { tryParseDuration } from "@slipway/expr/duration";
import { type MergePatch, sameJson } from "@slipway/kube";
import { type Freight, type Stage, type StageStatus, timestamp } from "@slipway/resources";
import { entryFor, isAvailable } from "./availability.ts";
import { currentFreight, latestVerification, type Observed } from "./observed.ts";

export interface Mark {
  readonly freight: Freight;
  /** For its status. */
  readonly patch: MergePatch;
}

const MARKS = ["currentlyIn", "verifiedIn", "approvedFor"] as const;

/** Departures come first, so that no two from one origin claim the Stage at once. */
export function marksFor(status: StageStatus, { stage, freight }: Observed, now: number): Mark[] {
  const { name } = stage.metadata;
  const here = currentFreight(status);
  const verification = latestVerification(status);
  const hasPassed = status.health?.status === "Healthy" && verification?.phase === "Successful";
  // Rounded up to the second, so that a soak is never cut short.
  const since = timestamp(Math.ceil(now / 1000) * 1000);

  const arrival = ({ status: marks }: Freight): MergePatch => ({
    ...(!entryFor(marks?.currentlyIn, name) && { currentlyIn: { [name]: { since } } }),
    ...(hasPassed && verified(marks, name, verification.finishTime ?? timestamp(now))),
  });
  const isHere = ({ metadata }: Freight): boolean => here.includes(metadata.name);
  return [
    ...marked(
      freight.filter((each) => !isHere(each)),
      (each) => departure(each, name, now),
    ),
    ...marked(freight.filter(isHere), arrival),
  ];
}

/** A Stage without steps holds nothing, and passes whatever is available to it. */
export function controlFlowMarks({ stage, freight }: Observed, now: number): Mark[] {
  const { name } = stage.metadata;
  return marked(freight, (each) => ({
    ...departure(each, name, now),
    ...(isAvailable(each, stage, now) && verified(each.status, name, timestamp(now))),
  }));
}

/** Removes every trace of a Stage that is being deleted. */
export function deletionMarks({ stage, freight }: Observed): Mark[] {
  const { name } = stage.metadata;
  return marked(freight, ({ status }) =>
    Object.fromEntries(
      MARKS.filter((map) => entryFor<object>(status?.[map], name)).map((map) => [map, { [name]: null }]),
    ),
  );
}

/** Whether two versions of one Freight differ in nothing that this Stage's marks are planned from. */
export function looksTheSameTo({ metadata, spec }: Stage, a: Freight, b: Freight): boolean {
  const names = [metadata.name, ...spec.requestedFreight.flatMap(({ sources }) => sources.stages ?? [])];
  const seenIn = ({ metadata: { uid, deletionTimestamp }, origin, status }: Freight): unknown[] => [
    uid,
    deletionTimestamp ?? null,
    origin,
    MARKS.map((map) => names.map((name) => entryFor<object>(status?.[map], name) ?? null)),
  ];
  return sameJson(seenIn(a), seenIn(b));
}

function verified(marks: Freight["status"], stage: string, verifiedAt: string): MergePatch {
  return entryFor(marks?.verifiedIn, stage) ? {} : { verifiedIn: { [stage]: { verifiedAt } } };
}

function departure({ status }: Freight, stage: string, now: number): MergePatch {
  const stay = entryFor(status?.currentlyIn, stage);
  if (stay === undefined) return {};
  const verification = entryFor(status?.verifiedIn, stage);
  const seconds = Math.floor((now - Date.parse(stay.since ?? "")) / 1000);
  const isLongest = verification && seconds * 1000 > (tryParseDuration(verification.longestSoak ?? "") ?? 0);
  return {
    currentlyIn: { [stage]: null },
    ...(isLongest && { verifiedIn: { [stage]: { longestSoak: goDuration(seconds) } } }),
  };
}

function goDuration(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}h` : ""}${seconds >= 60 ? `${minutes}m` : ""}${seconds % 60}s`;
}

function marked(all: readonly Freight[], patchFor: (freight: Freight) => MergePatch): Mark[] {
  return all
    .map((freight) => ({ freight, patch: patchFor(freight) }))
    .filter(({ patch }) => Object.keys(patch).length > 0);
}
