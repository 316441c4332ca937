export interface GateOptions {
  readonly min: number;
  readonly max: number;
  /** How long the line must stand still before one more may run at once. */
  readonly growAfterMs: number;
}

/** Runs work in the order that it comes, and only as much at once as has proved necessary. */
export class Gate {
  readonly #options: GateOptions;
  readonly #waiting: (() => void)[] = [];
  #width: number;
  #running = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: GateOptions) {
    this.#options = options;
    this.#width = options.min;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    await new Promise<void>((enter) => {
      this.#waiting.push(enter);
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#running--;
      this.#admit();
    }
  }

  #admit(): void {
    while (this.#running < this.#width && this.#waiting.length > 0) {
      this.#running++;
      this.#waiting.shift()?.();
      clearTimeout(this.#timer);
      this.#timer = undefined;
    }
    if (this.#waiting.length === 0 || this.#width >= this.#options.max) return;
    this.#timer ??= setTimeout(() => {
      this.#width++;
      this.#admit();
    }, this.#options.growAfterMs);
  }
}
