import { invalidArgument } from "@slipway/api/errors";
import { timelineKinds } from "@slipway/api/requests";
import type { HistoryEntry, TimelineFilter, TimelineServiceService } from "@slipway/api/timeline";
import { FairQueue, messageOf, sleep } from "@slipway/async";
import { type Bus, ensureHistoryStream, readHistory } from "@slipway/bus";
import type { Kind } from "@slipway/resources";
import { type Call, type Handlers, type Host, turnToSend } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";

const LIMIT = { standard: 100, most: 1000 };
/** How many callers may search the stored entries at once. */
const SEARCHES = { concurrency: 2, perTenant: 1 };
const ENSURE_EVERY_MS = 2000;
const EVERYTHING: TimelineFilter = { namespace: "", kind: "", name: "", since: undefined, limit: 0 };

export function timelineApi(bus: Bus): Handlers<TimelineServiceService> {
  const searches = new FairQueue(SEARCHES);

  async function* read(filter: TimelineFilter, call: Call): AsyncGenerator<HistoryEntry[]> {
    const { namespace, kind, name } = filter;
    const kinds = timelineKinds(namespace);
    if (kind !== "" && !kinds.some((each) => each.kind === kind))
      throw invalidArgument(`the kind must be one of ${kinds.map((each) => each.kind).join(", ")}`);
    if (name !== "" && kind === "") throw invalidArgument("a name needs a kind");
    const mayList = rightsOf(call, namespace);

    const query = {
      namespace: namespace || undefined,
      since: filter.since,
      limit: Math.min(filter.limit || LIMIT.standard, LIMIT.most),
      async matches(entry: HistoryEntry): Promise<boolean> {
        const about = kinds.find((each) => each.kind === entry.kind);
        return about !== undefined && isSelected(entry, filter) && mayList(about);
      },
    };
    let batches: AsyncGenerator<HistoryEntry[]> | undefined;
    try {
      const opened = (batches = readHistory(bus.connection, query, call.signal));
      let next = await searches.run(namespace, () => opened.next(), call.signal);
      for (; !next.done; next = await opened.next()) {
        await turnToSend(namespace);
        yield next.value;
      }
    } catch (error) {
      throw new ServerError(Status.UNAVAILABLE, `the bus cannot serve the timeline now: ${messageOf(error)}`);
    } finally {
      await batches?.return(undefined);
    }
  }

  return {
    async getTimeline({ filter = EVERYTHING }, call) {
      for await (const entries of read(filter, call)) return { entries };
      return { entries: [] };
    },

    async *watchTimeline({ filter = EVERYTHING }, call) {
      for await (const entries of read(filter, call)) yield { entries };
    },
  };
}

/** NATS can lose the stream at any time, with its disk. */
export function keepHistoryStream({ bus, log, ownership, signal }: Host, copies: number): Promise<void> {
  return ownership.whileOwner("history", signal, async (ownerSignal) => {
    for (let lastError = ""; !ownerSignal.aborted; await sleep(ENSURE_EVERY_MS, ownerSignal)) {
      if (bus.downForMs > 0) continue;
      const message = await ensureHistoryStream(bus.connection, copies).then(() => "", messageOf);
      if (message && message !== lastError) log.warn({ cause: message }, "cannot make the timeline's stream");
      lastError = message;
    }
  });
}

function isSelected(entry: HistoryEntry, { kind, name }: TimelineFilter): boolean {
  const is = (itsKind: string, itsName: string): boolean =>
    itsKind === kind && (name === "" || itsName === name);
  return kind === "" || is(entry.kind, entry.name) || is(entry.parentKind, entry.parentName);
}

function rightsOf({ authorize }: Call, namespace: string): (kind: Kind) => Promise<boolean> {
  return (kind) =>
    authorize({ verb: "list", kind, namespace }).then(
      () => true,
      (error: unknown) => {
        if (error instanceof ServerError && error.code === Status.PERMISSION_DENIED) return false;
        throw error;
      },
    );
}
