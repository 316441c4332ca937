import {
  AckPolicy,
  type ConsumerMessages,
  DeliverPolicy,
  type JetStreamManager,
  type JetStreamManagerOptions,
  type JsMsg,
  nanos,
  type NatsConnection,
  type NatsError,
  type StreamInfo,
} from "nats";

/** A cluster that is electing a leader drops requests without an answer, so there they are soon sent again. */
export function jetStreamOptions(nats: NatsConnection): JetStreamManagerOptions {
  return { timeout: nats.info?.cluster ? 1000 : 3000, checkAPI: false };
}

/** Undefined if there is no such stream. */
export function streamInfo({ streams }: JetStreamManager, name: string): Promise<StreamInfo | undefined> {
  return streams.info(name).catch((error: unknown) => {
    if ((error as NatsError).api_error?.err_code !== STREAM_NOT_FOUND) throw error;
    return undefined;
  });
}

export interface ReplayOptions {
  readonly signal: AbortSignal;
  readonly headersOnly?: boolean;
  /** Only the messages that match this. */
  readonly subject?: string;
  /** The sequence to begin at. */
  readonly from?: number;
  /** Holds back "caughtUp" while it is false. */
  readonly isFilled?: () => boolean;
}

const STREAM_NOT_FOUND = 10059;
const SILENCE_MS = 3000;
const CATCH_UP_POLL_MS = 20;
/**
 * NATS 2.9.10 drops a pull without a word if it expires just as a message arrives, and the reader then stalls until
 * it notices the silence. A pull whose reader has gone is dropped anyway, so none needs to expire soon.
 */
const PULL_LIFE_MS = 3_600_000;
/** Without it the client derives this from the pull's life, and would miss a lost pull until the consumer has gone. */
const PULL_HEARTBEAT_MS = 5000;
/**
 * How much a reader asks for at once. NATS drops a connection that has 64 MiB waiting, so a stream of large messages is
 * read in smaller pulls from the next reading on.
 */
const PULL = { messages: 1000, bytes: 16 * 2 ** 20 };
/** By stream, in bytes. */
const largestMessages = new Map<string, number>();

/**
 * Yields what a stream holds, then "caughtUp", then what is added to it. It throws when it may have missed a
 * message, and the caller starts again from nothing. The client's ordered consumer would carry on silently
 * after the stream was wiped.
 */
export async function* replay(
  nats: NatsConnection,
  stream: string,
  options: ReplayOptions,
): AsyncGenerator<JsMsg | "caughtUp"> {
  const { signal, headersOnly = false, isFilled = () => true, subject, from } = options;
  const manager = await nats.jetstreamManager(jetStreamOptions(nats));
  const { name } = await manager.consumers.add(stream, {
    ack_policy: AckPolicy.None,
    ...(from === undefined
      ? { deliver_policy: DeliverPolicy.All }
      : { deliver_policy: DeliverPolicy.StartSequence, opt_start_seq: from }),
    ...(subject !== undefined && { filter_subject: subject }),
    mem_storage: true,
    headers_only: headersOnly,
    inactive_threshold: nanos(30_000),
  });
  const consumer = await nats.jetstream(jetStreamOptions(nats)).consumers.get(stream, name);
  const messages = await consumer.consume({
    max_messages: Math.min(PULL.messages, Math.ceil(PULL.bytes / (largestMessages.get(stream) ?? 1))),
    expires: PULL_LIFE_MS,
    idle_heartbeat: PULL_HEARTBEAT_MS,
    abort_on_missing_resource: true,
  });
  const inbox = new Inbox(messages, stream);
  const stop = (): void => messages.stop();
  signal.addEventListener("abort", stop);

  /** How many messages the consumer has sent, if it has no more to send. */
  const drainedAt = async (): Promise<number | undefined> => {
    const { num_pending, delivered } = await consumer.info();
    return num_pending === 0 ? delivered.consumer_seq : undefined;
  };

  try {
    signal.throwIfAborted();
    // Neither the stream's last sequence nor a message's own pending count marks the end: an object that is
    // overwritten meanwhile moves past both.
    let target: number | undefined;
    let heardAt = performance.now();
    while (target === undefined || inbox.received < target) {
      const message = await inbox.next(isFilled() ? CATCH_UP_POLL_MS : SILENCE_MS);
      if (message !== undefined) {
        yield message;
        heardAt = performance.now();
        if (message.info.pending > 0) continue;
      }
      const filled = isFilled();
      const sent = await drainedAt();
      if (filled) target ??= sent;
      if (sent !== inbox.received && performance.now() - heardAt > 2 * SILENCE_MS)
        throw new Error("the replay stalled");
    }
    yield "caughtUp";

    for (;;) {
      let message = await inbox.next(SILENCE_MS);
      // Receiving nothing is normal on an idle stream. With messages pending, it means that the pull was lost.
      if (message === undefined && (await drainedAt()) === inbox.received) continue;
      message ??= await inbox.next(1000);
      if (message === undefined) throw new Error("the consumer went silent");
      yield message;
    }
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
    // If this fails, the server removes the idle consumer by itself.
    consumer.delete().catch(() => {});
  }
}

/** A consumer's messages, checked for gaps, with a time limit on each wait. */
class Inbox {
  readonly #messages: AsyncIterator<JsMsg>;
  readonly #stream: string;
  #waiting: Promise<IteratorResult<JsMsg>> | undefined;
  received = 0;

  constructor(messages: ConsumerMessages, stream: string) {
    this.#stream = stream;
    this.#messages = messages[Symbol.asyncIterator]();
  }

  async next(timeoutMs: number): Promise<JsMsg | undefined> {
    const waiting = (this.#waiting ??= this.#messages.next());
    let timer: NodeJS.Timeout | undefined;
    const result = await new Promise<IteratorResult<JsMsg> | undefined>((resolve, reject) => {
      timer = setTimeout(() => resolve(undefined), timeoutMs);
      waiting.then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    if (result === undefined) return undefined;

    this.#waiting = undefined;
    if (result.done) throw new Error("the consumer closed");
    largestMessages.set(
      this.#stream,
      Math.max(result.value.data.length, largestMessages.get(this.#stream) ?? 1),
    );
    if (result.value.info.deliverySequence !== ++this.received)
      throw new Error("a message was lost on its way");
    return result.value;
  }
}
