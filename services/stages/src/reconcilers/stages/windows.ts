import { messageOf } from "@slipway/async";
import { tryParseDuration } from "@slipway/expr/duration";
import type { Stage } from "@slipway/resources";
import { Cron } from "croner";
import { parse } from "yaml";
import { z } from "zod";

export const WINDOWS_ANNOTATION = "slipway/promotion-windows";

export interface Window {
  readonly kind: "allow" | "deny";
  readonly cron: Cron;
  readonly durationMs: number;
}

/** Windows that overlap without end would otherwise be followed for ever. */
const MAX_LOOKAHEAD = 100;

const windows = z
  .array(
    z.strictObject({
      kind: z.enum(["allow", "deny"]),
      schedule: z
        .string()
        .trim()
        .regex(/^(@\w+|\S+(\s+\S+){4})$/, "must have the five fields of cron"),
      duration: z
        .string()
        .transform(tryParseDuration)
        .pipe(z.number("must be a duration such as 8h").positive()),
      timeZone: z.string().refine(isTimeZone, "must be a time zone such as Europe/Paris").default("UTC"),
    }),
  )
  .max(20);

/** A Stage's windows, or what is wrong with them. */
export function windowsOf({ metadata }: Stage): readonly Window[] | string {
  const text = metadata.annotations?.[WINDOWS_ANNOTATION];
  if (text === undefined) return [];
  try {
    const parsed = windows.safeParse(parse(text, { logLevel: "error" }) ?? []);
    const [issue] = parsed.error?.issues ?? [];
    if (issue)
      return `${WINDOWS_ANNOTATION}: ${[issue.path.join("."), issue.message].filter(Boolean).join(": ")}`;
    return (parsed.data ?? []).map(({ kind, schedule, duration, timeZone }) => ({
      kind,
      cron: new Cron(schedule, { timezone: timeZone }),
      durationMs: duration,
    }));
  } catch (error) {
    return `${WINDOWS_ANNOTATION}: ${messageOf(error).split("\n")[0]}`;
  }
}

/** Undefined while promotions may start. `opensAt` is undefined if no opening is in sight. */
export function blackoutAt(all: readonly Window[], now: number): { opensAt: number | undefined } | undefined {
  let time = now;
  for (let step = 0; step < MAX_LOOKAHEAD && Number.isFinite(time); step++) {
    const earliest = earliestOpening(all, time);
    if (earliest === time) return time === now ? undefined : { opensAt: time };
    time = earliest;
  }
  return { opensAt: undefined };
}

/** `time` itself if that is open. A deny wins, and with any allow, one of them must be under way. */
function earliestOpening(all: readonly Window[], time: number): number {
  const spans = all.map(({ kind, cron, durationMs }) => {
    // The first that has not ended by then.
    const start = cron.nextRun(new Date(time - durationMs))?.getTime() ?? Infinity;
    return { kind, start, end: start + durationMs };
  });
  const denials = spans.filter(({ kind, start }) => kind === "deny" && start <= time).map(({ end }) => end);
  const starts = spans.filter(({ kind }) => kind === "allow").map(({ start }) => start);
  return Math.max(time, ...denials, starts.length > 0 ? Math.min(...starts) : time);
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
