// How long the judge must watch, given how often the pods are scraped and how many requests they get.
import { DEFAULT_MIN_REQUESTS, MAX_BLOCKS, MIN_PLANNED_BLOCKS } from "../runs/providers/judge/settings.ts";

export interface Traffic {
  readonly perSecond: number;
  /** Unknown while no counter moves. */
  readonly scrapeSeconds: number | undefined;
}

/** Times are in whole seconds. */
export interface Sizing {
  readonly block: number;
  readonly duration: number;
  readonly canaryRequests: number;
  readonly isEnough: boolean;
}

const USUAL_SCRAPE_SECONDS = 30;
const USUAL_BLOCKS = 20;
const LONGEST_SECONDS = 3600;
/** A release may come at a quieter time than the one that was measured. */
const MARGIN = 2;

export function sizingFor(
  { perSecond, scrapeSeconds = USUAL_SCRAPE_SECONDS }: Traffic,
  share: number,
  wantedMs: number | undefined,
): Sizing {
  const scrape = Math.max(Math.round(scrapeSeconds), 1);
  const block = Math.max(2 * scrape, Math.ceil((wantedMs ?? 0) / 1000 / MAX_BLOCKS));
  if (wantedMs !== undefined && wantedMs < MIN_PLANNED_BLOCKS * block * 1000)
    throw new Error(
      `--duration must be at least ${spelt(MIN_PLANNED_BLOCKS * block)}, because the pods are scraped every ${spelt(scrape)}`,
    );

  const needed = DEFAULT_MIN_REQUESTS / (perSecond * share);
  // Where no wait would be long enough, the release goes to a person after the usual one.
  const fitting = needed > LONGEST_SECONDS ? 0 : Math.min(MARGIN * needed, LONGEST_SECONDS);
  const seconds = wantedMs === undefined ? Math.max(fitting, USUAL_BLOCKS * block) : wantedMs / 1000;
  const duration = Math.ceil(Math.round(seconds) / block) * block;
  const canaryRequests = Math.round(duration * perSecond * share);
  return { block, duration, canaryRequests, isEnough: canaryRequests >= DEFAULT_MIN_REQUESTS };
}

/** As a duration in a manifest. */
export function spelt(seconds: number): string {
  const [minutes, rest] = [Math.floor(seconds / 60), seconds % 60];
  return `${minutes > 0 ? `${minutes}m` : ""}${rest > 0 || minutes === 0 ? `${rest}s` : ""}`;
}
