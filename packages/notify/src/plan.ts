import { collectError, within } from "./config-error.ts";
import {
  type Config,
  defaultTriggersOf,
  type Service,
  serviceNamed,
  type Template,
  templateFor,
} from "./config.ts";
import type { Destination, OutgoingMessage, Notification } from "./message.ts";
import { slackMessage } from "./slack.ts";
import { type Subscription, triggerOf } from "./subscriptions.ts";
import { withoutStockMessage } from "./templates/stock.ts";
import { webhookMessage } from "./webhook.ts";

export interface Plan {
  readonly messages: readonly { readonly to: Destination; readonly outgoing: OutgoingMessage }[];
  /** Each becomes a Warning Event on the object. */
  readonly errors: readonly string[];
}

/** So that one object cannot fill a queue that every tenant shares. */
const MAX_RECIPIENTS = 20;
const FALLING_BACK = "; the default message is sent";

/** The message for each recipient of a notification. */
export function planMessages(
  notification: Notification,
  subscriptions: readonly Subscription[],
  config: Config,
): Plan {
  const errors: string[] = [];
  const trigger = triggerOf(notification.reason);
  const destinations = new Map<string, Destination>();
  for (const { service, recipient, trigger: wanted } of subscriptions) {
    const triggers =
      wanted === undefined ? collectError(errors, () => defaultTriggersOf(service, config)) : [wanted];
    if (triggers?.includes(trigger)) destinations.set(`${service}/${recipient}`, { service, recipient });
  }
  if (destinations.size > MAX_RECIPIENTS)
    errors.push(`only the first ${MAX_RECIPIENTS} recipients of ${trigger} are told`);
  if (config.entries["subscriptions"]?.trim())
    errors.push(`the subscriptions in the ConfigMap ${config.source} are not supported, only annotations`);

  const messages = [...destinations.values()].slice(0, MAX_RECIPIENTS).flatMap((to) => {
    const service = collectError(errors, () => serviceNamed(to.service, config));
    if (service === undefined) return [];
    if (service.type === "slack" && to.recipient === "") {
      errors.push(`the subscription to "${to.service}" names no channel`);
      return [];
    }
    const fromTemplate = (): OutgoingMessage => {
      const template = withoutStockMessage(templateFor(trigger, config));
      return within(`the template of ${trigger}`, () => messageFor(service, to, notification, template));
    };
    return [
      {
        to,
        outgoing:
          collectError(errors, fromTemplate, FALLING_BACK) ?? messageFor(service, to, notification, {}),
      },
    ];
  });
  return { messages, errors: [...new Set(errors)] };
}

function messageFor(
  service: Service,
  to: Destination,
  notification: Notification,
  template: Template,
): OutgoingMessage {
  return service.type === "slack"
    ? slackMessage(service, to, notification, template)
    : webhookMessage(service, to, notification, template);
}
