import { readValues } from "@slipway/kube/yaml";
import { messageOf } from "@slipway/async";
import { defineTask } from "@slipway/workers/task";
import { Cron } from "croner";
import { z } from "zod";
import { goDuration } from "../../model/go-duration.ts";

export const WINDOWS_ANNOTATION = "slipway/promotion-windows";

/** What a Stage's windows said when they were read. */
export interface Windows {
  readonly error?: string;
  /** Absent while promotions may start. `opensAt` is undefined if no opening is in sight. */
  readonly closed?: { readonly opensAt: number | undefined };
  /** From this time on, they must be read again. */
  readonly validUntil: number;
}

interface Window {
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
      duration: goDuration.pipe(z.number().positive("must be longer than zero")),
      timeZone: z.string().refine(isTimeZone, "must be a time zone such as Europe/Paris").default("UTC"),
    }),
  )
  .max(20);

export const READ_WINDOWS = defineTask(
  "reading the windows",
  ({ text, now }: { text: string; now: number }) => windowsAt(text, now),
);

export function windowsAt(text: string, now: number): Windows {
  const all = parseWindows(text);
  if (typeof all === "string") return faultyWindows(all);
  const opensAt = nextOpening(all, now);
  if (opensAt !== now) return { closed: { opensAt }, validUntil: opensAt ?? Infinity };
  return { validUntil: Math.min(...spansAt(all, now).map(({ start, end }) => (start > now ? start : end))) };
}

export function faultyWindows(cause: string): Windows {
  return { error: `${WINDOWS_ANNOTATION}: ${cause}`, validUntil: Infinity };
}

/** The windows, or what is wrong with them. */
function parseWindows(text: string): readonly Window[] | string {
  try {
    const parsed = windows.safeParse(readValues(text)[0] ?? []);
    const [issue] = parsed.error?.issues ?? [];
    if (issue) return [issue.path.join("."), issue.message].filter(Boolean).join(": ");
    return (parsed.data ?? []).map(({ kind, schedule, duration, timeZone }) => ({
      kind,
      cron: new Cron(schedule, { timezone: timeZone }),
      durationMs: duration,
    }));
  } catch (error) {
    return messageOf(error).split("\n")[0] ?? "";
  }
}

/** `now` if that is open, and undefined if no opening is in sight. */
function nextOpening(all: readonly Window[], now: number): number | undefined {
  let time = now;
  for (let step = 0; step < MAX_LOOKAHEAD && Number.isFinite(time); step++) {
    const earliest = earliestOpening(all, time);
    if (earliest === time) return time;
    time = earliest;
  }
  return undefined;
}

/** `time` itself if that is open. A deny wins, and with any allow, one of them must be under way. */
function earliestOpening(all: readonly Window[], time: number): number {
  const spans = spansAt(all, time);
  const denials = spans.filter(({ kind, start }) => kind === "deny" && start <= time).map(({ end }) => end);
  const starts = spans.filter(({ kind }) => kind === "allow").map(({ start }) => start);
  return Math.max(time, ...denials, starts.length > 0 ? Math.min(...starts) : time);
}

/** Of each window, the first span that has not ended by then. */
function spansAt(
  all: readonly Window[],
  time: number,
): { kind: Window["kind"]; start: number; end: number }[] {
  return all.map(({ kind, cron, durationMs }) => {
    const start = cron.nextRun(new Date(time - durationMs))?.getTime() ?? Infinity;
    return { kind, start, end: start + durationMs };
  });
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
