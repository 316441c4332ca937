import type { Heartbeat } from "@slipway/api/gateway";
import { OUTAGE_TIMERS } from "./outage-timers.ts";

/** Lets the estimate follow a gateway whose clock runs up to 0.1% slower than ours. */
const DRIFT_PER_HEARTBEAT_MS = 1;
const MAX_LATE_HEARTBEATS = 15;

/**
 * Maps the gateway's heartbeats onto this process's monotonic clock. The least delayed heartbeat fixes when the
 * listing began, so a delayed one proves freshness only for the moment when it was sent.
 */
export class Freshness {
  #listing = "";
  #listedAt = -Infinity;
  #currentAt = -Infinity;
  #lateHeartbeats = 0;

  /** When the gateway last began to list the kind. */
  get listedAt(): number {
    return this.#listedAt;
  }

  /**
   * Heartbeats keep coming, all too late. Either this reader cannot catch up, or the gateway's clock has stood still,
   * as in a paused VM. Reading again from the start cures both.
   */
  get isLeftBehind(): boolean {
    return this.#lateHeartbeats >= MAX_LATE_HEARTBEATS;
  }

  /** Call it when the reader has drained the stream: the next heartbeat was not queued, so it restarts the estimate. */
  caughtUp(): void {
    this.#listing = "";
  }

  onHeartbeat({ listing, listingAgeMs }: Heartbeat, now: number): void {
    const estimate = now - listingAgeMs;
    this.#listedAt =
      listing === this.#listing ? Math.min(this.#listedAt + DRIFT_PER_HEARTBEAT_MS, estimate) : estimate;
    this.#listing = listing;
    this.#currentAt = this.#listedAt + listingAgeMs;
    this.#lateHeartbeats = this.isFresh(now) ? 0 : this.#lateHeartbeats + 1;
  }

  isOverdue(now: number): boolean {
    return now - this.#currentAt >= 2 * OUTAGE_TIMERS.heartbeatMs;
  }

  isFresh(now: number): boolean {
    return now - this.#currentAt < OUTAGE_TIMERS.staleMs;
  }
}
