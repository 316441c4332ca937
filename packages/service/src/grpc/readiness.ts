import { HealthState } from "nice-grpc-server-health";

/** Whether this replica should be sent calls. All its gRPC services report the same status. */
export class Readiness {
  readonly health = HealthState().setMaxListeners(0);
  /** "" stands for the whole server. */
  readonly #services = new Set([""]);

  constructor() {
    this.set(false);
  }

  get ready(): boolean {
    return this.health.getStatus() === "healthy";
  }

  set(ready: boolean): void {
    for (const service of this.#services) this.health.setStatus(ready ? "healthy" : "unhealthy", service);
  }

  addService(name: string): void {
    this.#services.add(name);
    this.set(this.ready);
  }
}
