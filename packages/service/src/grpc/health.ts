import { EventEmitter, once } from "node:events";
import { type HealthCheckResponse, HealthService } from "@slipway/api/health";
import { type Server, ServerError, Status } from "nice-grpc";

/** Whether this replica should be sent calls. */
export class Readiness {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #ready = false;

  get ready(): boolean {
    return this.#ready;
  }

  set(ready: boolean): void {
    this.#ready = ready;
    this.#changes.emit("change");
  }

  async differsFrom(ready: boolean, signal: AbortSignal): Promise<void> {
    while (this.#ready === ready) await once(this.#changes, "change", { signal });
  }
}

export function addHealth(server: Server, readiness: Readiness, services: ReadonlySet<string>): void {
  const isKnown = (service: string): boolean => service === "" || services.has(service);
  const report = (ready: boolean): HealthCheckResponse => ({ status: ready ? "SERVING" : "NOT_SERVING" });

  server.add(HealthService, {
    async check({ service }) {
      if (!isKnown(service)) throw new ServerError(Status.NOT_FOUND, "unknown service");
      return report(readiness.ready);
    },
    async *watch({ service }, { signal }) {
      for (;;) {
        const { ready } = readiness;
        yield isKnown(service) ? report(ready) : { status: "SERVICE_UNKNOWN" as const };
        await readiness.differsFrom(ready, signal);
      }
    },
  });
}
