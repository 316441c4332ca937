// The stream behind the timeline. No decision reads it.
import { HistoryEntry } from "@slipway/api/timeline";
import { nanos, type NatsConnection, StorageType } from "nats";
import { jetStreamOptions, replay, streamInfo } from "./replay.ts";
import { HISTORY_STREAM, historySubject } from "./subjects.ts";

export interface HistoryQuery {
  /** Undefined for all. */
  readonly namespace: string | undefined;
  readonly limit: number;
  readonly since: Date | undefined;
  readonly matches: (entry: HistoryEntry) => Promise<boolean>;
}

const BOUNDS = { max_bytes: 128 * 2 ** 20, max_age: nanos(30 * 86_400_000) };
/** A stream can only be read forwards, so ever longer tails are read until enough entries match. */
const WINDOW = { first: 2000, factor: 8 };

export async function ensureHistoryStream(nats: NatsConnection, copies: number): Promise<void> {
  const manager = await nats.jetstreamManager(jetStreamOptions(nats));
  const found = await streamInfo(manager, HISTORY_STREAM);
  const config = { subjects: [historySubject()], num_replicas: copies, ...BOUNDS };
  if (found === undefined)
    await manager.streams.add({ name: HISTORY_STREAM, storage: StorageType.File, ...config });
  else if (found.config.num_replicas !== copies) await manager.streams.update(HISTORY_STREAM, config);
}

/** Safe to repeat. */
export async function appendHistory(nats: NatsConnection, entry: HistoryEntry): Promise<void> {
  const subject = historySubject(entry.service, entry.namespace);
  await nats
    .jetstream(jetStreamOptions(nats))
    .publish(subject, HistoryEntry.encode(entry).finish(), { msgID: entry.id });
}

/** Yields the latest entries that match, oldest first, and then each new one. Throws when it may have missed some. */
export async function* readHistory(
  nats: NatsConnection,
  { namespace, limit, since, matches }: HistoryQuery,
  signal: AbortSignal,
): AsyncGenerator<HistoryEntry[]> {
  const stream = await streamInfo(await nats.jetstreamManager(jetStreamOptions(nats)), HISTORY_STREAM);
  if (stream === undefined) throw new Error("its stream has not been made yet");
  const subject = historySubject(undefined, namespace);

  for (let window = WINDOW.first; ; window *= WINDOW.factor) {
    const from = Math.max(stream.state.last_seq - window, 1);
    let backlog: HistoryEntry[] | undefined = [];
    let reachesSince = false;
    for await (const message of replay(nats, HISTORY_STREAM, { signal, subject, from })) {
      if (message === "caughtUp") {
        const latest = latestOf(backlog ?? [], limit);
        const isWhole = reachesSince || from <= Math.max(stream.state.first_seq, 1);
        if (latest.length < limit && !isWhole) break;
        backlog = undefined;
        yield latest;
        continue;
      }
      reachesSince ||= message.info.timestampNanos < nanos(Number(since ?? 0));
      const entry = entryIn(message);
      if (entry === undefined || Number(entry.time) < Number(since ?? 0) || !(await matches(entry))) continue;
      if (backlog === undefined) yield [entry];
      else if (backlog.push(entry) > 2 * limit) backlog = latestOf(backlog, limit);
    }
  }
}

/** Sorts by time, because an entry that was queued during a bus outage is stored after later ones. */
function latestOf(entries: readonly HistoryEntry[], limit: number): HistoryEntry[] {
  return entries.toSorted((a, b) => Number(a.time) - Number(b.time)).slice(-limit);
}

/** NATS lets a service write only its own subjects, so an entry whose fields do not match its subject is ignored. */
function entryIn({ subject, data }: { subject: string; data: Uint8Array }): HistoryEntry | undefined {
  try {
    const entry = HistoryEntry.decode(data);
    return subject === historySubject(entry.service, entry.namespace) ? entry : undefined;
  } catch {
    return undefined;
  }
}
