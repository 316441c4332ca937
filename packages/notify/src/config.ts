// Reads the entries of Argo Rollouts' notification ConfigMap, each only when a subscription needs it.
import type { StringMap } from "@slipway/resources";
import { z } from "zod";
import { ConfigError, parsedYaml, parseWith, within } from "./config-error.ts";

export interface Config {
  /** The ConfigMap's `namespace/name`. */
  readonly source: string;
  readonly entries: StringMap;
  readonly secrets: ReadonlyMap<string, string>;
}

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const address = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });
const secret = z.string().min(1, "must not be empty");
const insecureSkipVerify = z.boolean().default(false);

const SERVICES = {
  slack: z.object({
    token: secret,
    apiURL: address.default("https://slack.com/api/"),
    username: z.string().optional(),
    icon: z.string().optional(),
    insecureSkipVerify,
  }),
  webhook: z.object({
    url: address,
    headers: z.array(z.object({ name: z.string(), value: scalar })).default([]),
    basicAuth: z.object({ username: scalar, password: scalar.default("") }).optional(),
    signingSecret: secret.optional(),
    insecureSkipVerify,
  }),
};

export type SlackService = z.output<typeof SERVICES.slack>;
export type WebhookService = z.output<typeof SERVICES.webhook>;
export type Service =
  ({ readonly type: "slack" } & SlackService) | ({ readonly type: "webhook" } & WebhookService);

const webhookTemplate = z.object({
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"]))
    .default("GET"),
  path: z.string().optional(),
  body: z.string().optional(),
});

const template = z.object({
  message: z.string().optional(),
  slack: z
    .object({
      attachments: z.string().optional(),
      blocks: z.string().optional(),
      username: z.string().optional(),
      icon: z.string().optional(),
      groupingKey: z.string().optional(),
    })
    .optional(),
  webhook: z.record(z.string(), webhookTemplate).optional(),
});

export type Template = z.output<typeof template>;

const trigger = z.array(
  z.object({
    send: z.array(z.string()).default([]),
    when: scalar.optional(),
    oncePer: z.string().optional(),
  }),
);

/** The key `service.TYPE.NAME` configures a service, and `service.TYPE` one that is named for its type. */
export function serviceNamed(name: string, { source, entries, secrets }: Config): Service {
  const key = Object.keys(entries).find((each) => /^service\.(?:[^.]+\.)?([^.]+)$/.exec(each)?.[1] === name);
  if (key === undefined)
    throw new ConfigError(`the service "${name}" is not configured in the ConfigMap ${source}`);
  const type = key.split(".")[1];
  return within(key, () => {
    if (type !== "slack" && type !== "webhook")
      throw new ConfigError(`the service type "${type}" is not supported, only slack and webhook`);
    const settings = withSecrets(parsedYaml(entries[key] ?? "") ?? {}, secrets, []);
    return type === "slack"
      ? { type, ...parseWith(SERVICES.slack, settings) }
      : { type, ...parseWith(SERVICES.webhook, settings) };
  });
}

export function defaultTriggersOf(service: string, config: Config): string[] {
  const triggers = z.array(z.string());
  const found =
    entry(`defaultTriggers.${service}`, triggers, config) ?? entry("defaultTriggers", triggers, config);
  if (found) return found;
  throw new ConfigError(
    `the subscription to "${service}" names no trigger, and there are no defaultTriggers`,
  );
}

/** The templates that a trigger sends, merged into one. Empty if the ConfigMap says nothing of the trigger. */
export function templateFor(name: string, config: Config): Template {
  const rules = entry(`trigger.${name}`, trigger, config) ?? [];
  if (rules.some(({ when, oncePer }) => (when && when !== "true") || oncePer))
    throw new ConfigError(`trigger.${name}: when and oncePer are not supported`);
  const templates = rules
    .flatMap(({ send }) => send)
    .map((sent) => {
      const found = entry(`template.${sent}`, template, config);
      if (found === undefined) throw new ConfigError(`trigger.${name}: there is no template.${sent}`);
      return found;
    });
  return templates.reduce<Template>(
    (all, next) => ({
      ...all,
      ...next,
      slack: { ...all.slack, ...next.slack },
      webhook: { ...all.webhook, ...next.webhook },
    }),
    {},
  );
}

function entry<Schema extends z.ZodType>(
  key: string,
  schema: Schema,
  { entries }: Config,
): z.output<Schema> | undefined {
  const text = entries[key];
  return text === undefined ? undefined : within(key, () => parseWith(schema, parsedYaml(text)));
}

/** Done after parsing, so that a secret's characters mean nothing to YAML. */
function withSecrets(value: unknown, secrets: Config["secrets"], path: readonly string[]): unknown {
  if (typeof value === "string") {
    return value.replace(/\$([\w-]+)/g, (_reference, key: string) => {
      const found = secrets.get(key);
      // The key is not named: it may be the end of a password that was written out, with a $ in it.
      if (found === undefined)
        throw new ConfigError(`${path.join(".")} refers to a key that the Secret lacks`);
      return found.trim();
    });
  }
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value)
    .filter(([, each]) => each !== null)
    .map(([key, each]) => [key, withSecrets(each, secrets, [...path, key])] as const);
  return Array.isArray(value) ? fields.map(([, each]) => each) : Object.fromEntries(fields);
}
