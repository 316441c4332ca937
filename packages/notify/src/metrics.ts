// Series carry the names and labels that Argo Rollouts gives them.
import { LRUCache } from "lru-cache";
import { Counter, Histogram, type Registry } from "prom-client";
import type { Notification } from "./message.ts";

type Labels = Readonly<Record<"namespace" | "name" | "type" | "reason", string>>;

const MAX_SERIES = 5000;

export class NotifierMetrics {
  readonly #successes: Counter;
  readonly #errors: Counter;
  readonly #seconds: Histogram;
  /** Objects come and go, so the least recently used series are dropped. */
  readonly #series = new LRUCache<string, Labels>({
    max: MAX_SERIES,
    noDisposeOnSet: true,
    dispose: (labels) => {
      this.#successes.remove(labels);
      this.#errors.remove(labels);
      this.#seconds.remove({ namespace: labels.namespace, name: labels.name });
    },
  });

  constructor(metrics: Registry) {
    const common = { labelNames: ["namespace", "name", "type", "reason"], registers: [metrics] };
    this.#successes = new Counter({
      ...common,
      name: "notification_send_success",
      help: "Notifications that arrived.",
    });
    this.#errors = new Counter({
      ...common,
      name: "notification_send_error",
      help: "Attempts that failed, and notifications that could not be tried.",
    });
    this.#seconds = new Histogram({
      ...common,
      name: "notification_send",
      help: "Seconds that one attempt to send a notification took.",
      labelNames: ["namespace", "name"],
      buckets: [0.01, 0.15, 0.25, 0.5, 1],
    });
  }

  count(
    { object, type, reason }: Pick<Notification, "object" | "type" | "reason">,
    arrived: boolean,
    seconds?: number,
  ): void {
    const { namespace = "", name } = object.metadata;
    const labels = { namespace, name, type, reason };
    this.#series.set(Object.values(labels).join("/"), labels);
    (arrived ? this.#successes : this.#errors).inc(labels);
    if (seconds !== undefined) this.#seconds.observe({ namespace, name }, seconds);
  }
}
