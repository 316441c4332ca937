export interface FairQueueOptions {
  /** How many jobs may run at once. Unlimited by default. */
  readonly concurrency?: number;
  /** How many of them may belong to one tenant. Below `concurrency`, it leaves room for the others. */
  readonly perTenant: number;
}

interface Tenant {
  readonly waiting: Set<() => void>;
  running: number;
}

/** Limits how many jobs run at once. A free place goes to the tenant that has the fewest running, and they take turns. */
export class FairQueue {
  readonly #concurrency: number;
  readonly #perTenant: number;
  /** In the order of their turns. A tenant with nothing waiting or running has no entry. */
  readonly #tenants = new Map<string, Tenant>();
  #running = 0;

  constructor({ concurrency = Infinity, perTenant }: FairQueueOptions) {
    this.#concurrency = concurrency;
    this.#perTenant = perTenant;
  }

  /** Runs the job in the tenant's turn. If the signal aborts before then, the job never starts. */
  async run<T>(tenant: string, job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const leave = await this.enter(tenant, signal);
    try {
      return await job();
    } finally {
      leave();
    }
  }

  /** Waits for a place, and returns the function that gives it up. Call that exactly once. */
  enter(name: string, signal?: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const tenant = this.#tenants.get(name) ?? { waiting: new Set(), running: 0 };
      const giveUp = (): void => {
        tenant.waiting.delete(start);
        this.#forgetIfIdle(name, tenant);
        reject(signal?.reason);
      };
      const start = (): void => {
        signal?.removeEventListener("abort", giveUp);
        resolve(() => this.#leave(name, tenant));
      };
      signal?.addEventListener("abort", giveUp, { once: true });
      tenant.waiting.add(start);
      this.#tenants.set(name, tenant);
      if (this.#running < this.#concurrency && tenant.running < this.#perTenant) this.#startNext(tenant);
    });
  }

  #leave(name: string, tenant: Tenant): void {
    const wasFull = this.#running === this.#concurrency;
    tenant.running--;
    this.#running--;
    this.#tenants.delete(name);
    this.#tenants.set(name, tenant);
    this.#forgetIfIdle(name, tenant);

    let next: Tenant | undefined;
    // While there was room, every other tenant that waits is at its own limit.
    for (const each of wasFull ? this.#tenants.values() : [tenant])
      if (each.waiting.size > 0 && each.running < (next?.running ?? this.#perTenant)) next = each;
    if (next) this.#startNext(next);
  }

  #startNext(tenant: Tenant): void {
    const [start] = tenant.waiting;
    if (start === undefined) return;
    tenant.waiting.delete(start);
    tenant.running++;
    this.#running++;
    start();
  }

  #forgetIfIdle(name: string, { running, waiting }: Tenant): void {
    if (running === 0 && waiting.size === 0) this.#tenants.delete(name);
  }
}
