import { sameJson } from "@slipway/kube";
import type { RolloutStatus } from "@slipway/resources";
import { earliest } from "../observed.ts";
import { strategyOf } from "../spec.ts";
import type { Update } from "../update.ts";
import type { Revision } from "./revision.ts";

/** What a strategy wants of one set. */
export interface Resize {
  readonly revision: Revision;
  readonly size: number;
  /** When to scale it down. Absent removes the set's deadline. */
  readonly deadline?: number | undefined;
}

/** How many pods a restart wants each set to have above its size. A set that is left out gets none. */
export type Surges = ReadonlyMap<Revision, number>;

const DEFAULT_DELAY_SECONDS = 30;

export function unchanged(revision: Revision): Resize {
  return { revision, size: revision.size, deadline: revision.deadline };
}

/**
 * No set shrinks until the new route is stored in the status. If a pass dies before storing it, the next pass asks for
 * the old route, which needs its pods. An abort never goes back to that route, so its scale-down delay starts at once.
 */
export function safeResizes({ rollout, status }: Update, resizes: readonly Resize[]): readonly Resize[] {
  const routeIn = ({ canary, blueGreen }: RolloutStatus = {}): unknown => [
    canary?.weights,
    blueGreen?.activeSelector,
  ];
  if (sameJson(routeIn(rollout.status), routeIn(status))) return resizes;
  return resizes.filter(
    ({ revision, size }) => size > revision.size || (size === revision.size && status.abort),
  );
}

export function nextDeadline(resizes: readonly Resize[], now: number): number | undefined {
  return earliest(
    ...resizes.map(({ deadline }) => (deadline !== undefined && deadline > now ? deadline : undefined)),
  );
}

/** Keeps a set as it is until its deadline, which is first set that many seconds ahead, and then empties it. */
function emptyAfter(revision: Revision, seconds: number, now: number): Resize {
  // Deadlines are stored in whole seconds, and rounding down would cut the delay short.
  const deadline = revision.deadline ?? (seconds === 0 ? now : Math.ceil(now / 1000 + seconds) * 1000);
  return revision.size > 0 && now < deadline
    ? { revision, size: revision.size, deadline }
    : { revision, size: 0 };
}

/** An aborted set is scaled down a delay after its traffic has left, so that requests in flight can finish. */
export function holdAborted({ rollout, latest, stable, replicas, now }: Update, hasTraffic: boolean): Resize {
  if (hasTraffic || (latest.deadline === undefined && stable.available < replicas))
    return { revision: latest, size: latest.size };
  return emptyAfter(latest, strategyOf(rollout).abortScaleDownDelaySeconds ?? DEFAULT_DELAY_SECONDS, now);
}

interface Retirement {
  /** Hashes that requests may still be sent to. */
  readonly inUse: ReadonlySet<string | undefined>;
  readonly isDelayed: (revision: Revision) => boolean;
}

/** Empties the old sets of a Rollout whose traffic goes by selectors and weights, not by pod counts. */
export function retire({ rollout, others, now }: Update, { inUse, isDelayed }: Retirement): Resize[] {
  const { scaleDownDelaySeconds = DEFAULT_DELAY_SECONDS, scaleDownDelayRevisionLimit = Infinity } =
    strategyOf(rollout);
  const unused = others.filter(({ hash, size }) => size === 0 || hash === "" || !inUse.has(hash));
  const delayed = unused
    .filter((revision) => revision.size > 0 && isDelayed(revision))
    .toSorted((a, b) => b.number - a.number)
    .slice(0, scaleDownDelayRevisionLimit);
  return unused.map((revision) =>
    delayed.includes(revision) ? emptyAfter(revision, scaleDownDelaySeconds, now) : { revision, size: 0 },
  );
}
