import { TokenBucket } from "@slipway/async";

/** Beyond this rate, waking NATS and every subscriber for each message costs more than the messages do. */
const SENT_AT_ONCE = { perSecond: 10, burst: 100 };
const GATHER = { ms: 40, most: 128 };

/** Sends each message at once while there are few. When there are many, it sends them in batches, one for a subject. */
export class Outgoing<Message> {
  readonly #send: (subject: string, message: Message) => void;
  readonly #gathered = new Map<string, Message>();
  readonly #allowance = new TokenBucket(SENT_AT_ONCE);
  #timer: NodeJS.Timeout | undefined;

  constructor(send: (subject: string, message: Message) => void) {
    this.#send = send;
  }

  add(subject: string, message: Message): void {
    this.#gathered.delete(subject);
    this.#gathered.set(subject, message);
    if (this.#gathered.size >= GATHER.most || this.#allowance.take()) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), GATHER.ms);
  }

  flush(): void {
    for (const [subject, message] of this.#gathered) this.#send(subject, message);
    this.discard();
  }

  discard(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#gathered.clear();
  }
}
