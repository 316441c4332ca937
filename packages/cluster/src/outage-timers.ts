const SCALE_VARIABLE = "SLIPWAY_OUTAGE_TIMER_SCALE";

/** The timers that detect an outage. Each depends on the others, so one setting scales them all. */
export interface OutageTimers {
  /** How often the gateway probes the API server, and then sends its heartbeats. */
  readonly heartbeatMs: number;
  /** A cache that has had no heartbeat for this long is stale. */
  readonly staleMs: number;
  /** A replica that has had no bus for this long hands its keys to the others. */
  readonly impairedMs: number;
  readonly renewMs: number;
  /** A replica that has not renewed its Lease for this long stops its work. */
  readonly renewDeadlineMs: number;
  /** Aborted work that takes longer than this to end is left behind. It can no longer write. */
  readonly windDownMs: number;
  /** Covers the renew deadline and the wind-down, so that a replica has stopped before another takes its keys. */
  readonly leaseSeconds: number;
}

export function outageTimers(env: NodeJS.ProcessEnv): OutageTimers {
  const scale = Number(env[SCALE_VARIABLE] || 1);
  if (!(scale >= 0.25 && scale <= 4))
    throw new Error(`${SCALE_VARIABLE} must be a number from 0.25 to 4, not "${env[SCALE_VARIABLE]}"`);
  return {
    heartbeatMs: 1000 * scale,
    staleMs: 5000 * scale,
    impairedMs: 10_000 * scale,
    renewMs: 2000 * scale,
    renewDeadlineMs: 9000 * scale,
    windDownMs: 3000 * scale,
    leaseSeconds: Math.ceil(12 * scale),
  };
}

export const OUTAGE_TIMERS = outageTimers(process.env);
