import { TokenBucket } from "@slipway/async";

/** Beyond this rate, waking NATS and every subscriber for each message costs more than the messages do. */
const UNBATCHED_RATE = { perSecond: 10, burst: 100 };
const BATCH = { ms: 40, most: 128 };

/** Sends messages immediately at a low rate. At a high rate it batches them, keeping the latest for each subject. */
export class Batcher<Message> {
  readonly #send: (subject: string, message: Message) => void;
  readonly #pending = new Map<string, Message>();
  readonly #rateLimit = new TokenBucket(UNBATCHED_RATE);
  #timer: NodeJS.Timeout | undefined;

  constructor(send: (subject: string, message: Message) => void) {
    this.#send = send;
  }

  add(subject: string, message: Message): void {
    this.#pending.delete(subject);
    this.#pending.set(subject, message);
    if (this.#pending.size >= BATCH.most || this.#rateLimit.take()) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), BATCH.ms);
  }

  flush(): void {
    for (const [subject, message] of this.#pending) this.#send(subject, message);
    this.discard();
  }

  discard(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#pending.clear();
  }
}
