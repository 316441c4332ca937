import type { StringMap } from "@slipway/resources";
import { z } from "zod";
import { collectError, parsedYaml, parseWith, within } from "./config-error.ts";

export interface Subscription {
  /** Without one, the ConfigMap's default triggers apply. */
  readonly trigger: string | undefined;
  readonly service: string;
  /** Empty for a service that needs none. */
  readonly recipient: string;
}

const SINGLE = "notifications.argoproj.io/subscribe.";
const LISTED = "notifications.argoproj.io/subscriptions";

const names = z.array(z.coerce.string()).nullish();
const listed = z
  .array(
    z.object({ trigger: names, destinations: z.array(z.object({ service: z.string(), recipients: names })) }),
  )
  .nullable();

export function subscriptionsIn(annotations: StringMap = {}): {
  subscriptions: Subscription[];
  errors: string[];
} {
  const errors: string[] = [];
  const subscriptions = Object.entries(annotations).flatMap(([key, value]) => {
    if (key.startsWith(SINGLE)) return fromKey(key.slice(SINGLE.length), value);
    if (key !== LISTED) return [];
    return collectError(errors, () => within(`the annotation ${LISTED}`, () => fromList(value))) ?? [];
  });
  return { subscriptions, errors };
}

/** The reason `RolloutAborted` has the trigger `on-rollout-aborted`. */
export function triggerOf(reason: string): string {
  return `on${reason.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

function fromKey(key: string, value: string): Subscription[] {
  const [first = "", second] = key.split(".");
  const [trigger, service] = second === undefined ? [undefined, first] : [first, second];
  return recipientsAmong(value.split(";")).map((recipient) => ({ trigger, service, recipient }));
}

function fromList(text: string): Subscription[] {
  return (parseWith(listed, parsedYaml(text)) ?? []).flatMap(({ trigger: triggers, destinations }) =>
    (triggers?.length ? triggers : [undefined]).flatMap((trigger) =>
      destinations.flatMap(({ service, recipients }) =>
        recipientsAmong(recipients ?? []).map((recipient) => ({ trigger, service, recipient })),
      ),
    ),
  );
}

function recipientsAmong(entries: readonly string[]): string[] {
  const named = entries.map((entry) => entry.trim()).filter(Boolean);
  return named.length > 0 ? named : [""];
}
