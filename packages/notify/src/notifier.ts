import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { messageOf } from "@slipway/async";
import type { Event, KubeClient } from "@slipway/kube";
import { keyOf, type KubeObject } from "@slipway/resources";
import type { Host, Settings } from "@slipway/service";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { ConfigSource } from "./config-source.ts";
import type { Destination, Notification, OutgoingMessage } from "./message.ts";
import { NotifierMetrics } from "./metrics.ts";
import { Outbox } from "./outbox.ts";
import { planMessages } from "./plan.ts";
import { post } from "./post.ts";
import { type Subscription, subscriptionsIn, triggerOf } from "./subscriptions.ts";

export const notifySettings = {
  notificationNamespace: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, "must be the name of a namespace")
    .default("argo-rollouts")
    .describe("the namespace of the ConfigMap and Secret that configure notifications"),
};

/** What a service announces. */
export interface Audience {
  /** What templates call the object. */
  readonly noun: string;
  /** The Event reasons that can be subscribed to. Each has a trigger. */
  readonly reasons: readonly string[];
}

export type NotifierHost = Pick<Host, "events" | "log" | "metrics"> & {
  readonly client: Pick<KubeClient, "get">;
};

const MAX_PENDING = 1000;
const MAX_MESSAGE_LENGTH = 3000;
const GRACE_MS = 2000;
/** As long as the API server keeps an Event. */
const WARN_AGAIN_MS = 3_600_000;

/** Sends Events to their subscribers, in the background. It keeps nothing over a restart. */
export class Notifier {
  readonly #host: NotifierHost;
  readonly #audience: Audience;
  readonly #config: ConfigSource;
  readonly #metrics: NotifierMetrics;
  readonly #stop = new AbortController();
  readonly #outbox = new Outbox(this.#stop.signal);
  readonly #warned = new LRUCache<string, true>({ max: 10_000, ttl: WARN_AGAIN_MS });
  #intake: Promise<void> = Promise.resolve();
  #pending = 0;

  constructor(host: NotifierHost, settings: Settings<typeof notifySettings>, audience: Audience) {
    this.#host = host;
    this.#audience = audience;
    this.#config = new ConfigSource(host.client, settings.notificationNamespace);
    this.#metrics = new NotifierMetrics(host.metrics);
    setMaxListeners(0, this.#stop.signal);
  }

  /** Returns at once. `compose` gives a fuller message than the Event's, and is called only if there is a subscription. */
  announce(object: KubeObject, { type, reason, message }: Event, compose?: () => Promise<string>): void {
    const subscriptions = this.#subscriptionsTo(object, triggerOf(reason));
    if (subscriptions.length === 0) return;
    const notification = {
      id: randomUUID(),
      at: Date.now(),
      noun: this.#audience.noun,
      object,
      type,
      reason,
      message,
    };
    if (this.#pending >= MAX_PENDING) return this.#drop(notification, "too many messages are waiting");
    this.#pending++;
    this.#intake = this.#intake
      .then(async () => this.#route(notification, (await compose?.()) ?? message, subscriptions))
      .catch((error: unknown) => this.#drop(notification, messageOf(error)))
      .finally(() => this.#pending--);
  }

  /** Resolves once all that was announced so far has arrived or been given up. */
  async flush(): Promise<void> {
    await this.#intake;
    await this.#outbox.flush();
  }

  /** Gives what is still waiting a moment to arrive, and drops the rest. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#stop.abort("the service stopped"), GRACE_MS);
    await this.flush();
    clearTimeout(timer);
  }

  #subscriptionsTo(object: KubeObject, trigger: string): Subscription[] {
    const { subscriptions, errors } = subscriptionsIn(object.metadata.annotations);
    const named = new Set(subscriptions.flatMap((each) => each.trigger ?? []));
    const unknown = [...named].filter(
      (each) => !this.#audience.reasons.some((reason) => triggerOf(reason) === each),
    );
    if (unknown.length > 0)
      errors.push(`only built-in triggers are supported, so nothing is sent for ${unknown.join(", ")}`);
    for (const error of errors) this.#warn(object, "NotificationMisconfigured", error);
    return subscriptions.filter((each) => (each.trigger ?? trigger) === trigger);
  }

  async #route(bare: Notification, text: string, subscriptions: readonly Subscription[]): Promise<void> {
    const message = text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH)}…` : text;
    const notification = { ...bare, message };
    const { messages, errors } = planMessages(
      notification,
      subscriptions,
      await this.#config.read(this.#stop.signal),
    );
    for (const error of errors) this.#warn(notification.object, "NotificationMisconfigured", error);
    if (messages.length === 0 && errors.length > 0) this.#metrics.count(notification, false);
    for (const { to, outgoing } of messages) this.#send(notification, to, outgoing);
  }

  #send(notification: Notification, to: Destination, outgoing: OutgoingMessage): void {
    const trigger = triggerOf(notification.reason);
    const log = this.#host.log.child({
      key: keyOf(notification.object.metadata),
      trigger,
      via: to.service,
      recipient: to.recipient,
    });
    const receiver = to.recipient ? `"${to.recipient}" of "${to.service}"` : `"${to.service}"`;
    let wasTried = false;
    this.#outbox.add({
      to,
      attempt: async (signal) => {
        wasTried = true;
        const start = performance.now();
        const count = (wasSent: boolean): void =>
          this.#metrics.count(notification, wasSent, (performance.now() - start) / 1000);
        await post(outgoing, signal).catch((error: unknown) => {
          count(false);
          log.warn({ cause: messageOf(error) }, "an attempt to send a notification failed");
          throw error;
        });
        count(true);
      },
      settle: (cause) => {
        if (cause === undefined) return log.debug("sent a notification");
        if (!wasTried) this.#metrics.count(notification, false);
        this.#warn(
          notification.object,
          "NotificationFailed",
          `gave up sending ${trigger} to ${receiver}: ${cause}`,
        );
      },
    });
  }

  #drop(notification: Notification, cause: string): void {
    this.#metrics.count(notification, false);
    this.#warn(
      notification.object,
      "NotificationFailed",
      `cannot send ${triggerOf(notification.reason)}: ${cause}`,
    );
  }

  #warn(object: KubeObject, reason: string, message: string): void {
    const key = `${object.metadata.uid}/${message}`;
    if (this.#warned.has(key)) return;
    this.#warned.set(key, true);
    this.#host.log.warn({ key: keyOf(object.metadata), reason }, message);
    this.#host.events.record(object, { type: "Warning", reason, message });
  }
}
