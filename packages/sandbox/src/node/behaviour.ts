import { tryParseDuration } from "@slipway/expr/duration";
import type { StringMap } from "@slipway/resources";

const SIM_READY = "slipway/sim-ready";
const SIM_READY_AFTER = "slipway/sim-ready-after";
const SIM_EXIT_CODE = "slipway/sim-exit-code";
export const SIM_ERROR_RATE = "slipway/sim-error-rate";
const SIM_LATENCY = "slipway/sim-latency";
const SIM_IDLE_CPU = "slipway/sim-idle-millicores";
const SIM_WAITING_REASON = "slipway/sim-waiting-reason";

/** How a pod's annotations ask it to behave. */
export interface Behaviour {
  readonly ready: boolean;
  readonly readyAfterMs: number;
  readonly exitCode: number | undefined;
  readonly errorRate: number;
  /** The median response time. Without one, the pod exports no histogram. */
  readonly latencyMs: number | undefined;
  readonly idleMillicores: number;
  readonly waitingReason: string | undefined;
  /** One for each annotation that was ignored. */
  readonly errors: readonly string[];
}

export function behaviourOf(annotations: StringMap = {}): Behaviour {
  const errors: string[] = [];

  function read<T>(key: string, expected: string, parse: (text: string) => T | undefined): T | undefined {
    const text = annotations[key];
    if (text === undefined) return undefined;
    const value = parse(text);
    if (value === undefined) errors.push(`${key} is ${JSON.stringify(text)}, which is not ${expected}`);
    return value;
  }

  return {
    ready: read(SIM_READY, '"true" or "false"', parseBoolean) ?? true,
    readyAfterMs: read(SIM_READY_AFTER, "a duration such as 5s", parseDelay) ?? 0,
    exitCode: read(SIM_EXIT_CODE, "a whole number from 0 to 255", parseExitCode),
    errorRate: read(SIM_ERROR_RATE, "a number from 0 to 1", parseFraction) ?? 0,
    latencyMs: read(SIM_LATENCY, "a duration such as 200ms", parseDelay),
    idleMillicores: read(SIM_IDLE_CPU, "a whole number", parseCount) ?? 0,
    waitingReason: read(SIM_WAITING_REASON, "a reason such as ImagePullBackOff", parseReason),
    errors,
  };
}

function parseBoolean(text: string): boolean | undefined {
  return text === "true" || text === "false" ? text === "true" : undefined;
}

function parseDelay(text: string): number | undefined {
  const ms = tryParseDuration(text);
  return ms !== undefined && ms >= 0 ? ms : undefined;
}

function parseExitCode(text: string): number | undefined {
  return /^\d+$/.test(text) && Number(text) <= 255 ? Number(text) : undefined;
}

export function parseCount(text: string): number | undefined {
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

function parseFraction(text: string): number | undefined {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  return value >= 0 && value <= 1 ? value : undefined;
}

function parseReason(text: string): string | undefined {
  return /^[A-Za-z]\w*$/.test(text) ? text : undefined;
}
