import type { Argument, Metric } from "@slipway/resources";

/** An arg has no value, or a placeholder has no arg. */
export class ArgumentError extends Error {
  override readonly name = "ArgumentError";
}

/** The values of the args that come from Secrets, by arg name. */
export type SecretValues = ReadonlyMap<string, string>;

/** Other text in double braces is some other tool's template. `arg.` and `Args.` are found too, as likely slips. */
const PLACEHOLDER = /\{\{(\s*args?\.[^{}]*)\}\}/gi;

const SECRET_STAND_IN = "temp-for-secret";
/** A long value behind many placeholders could otherwise turn a small run into gigabytes. */
const MAX_INSERTED_CHARACTERS = 4 * 1024 * 1024;

/**
 * The function returned replaces `{{args.name}}` in every string of a metric, map keys included. Values go in as they
 * are and are not searched again. Without `secrets`, a stand-in takes their place. Both throw `ArgumentError`.
 */
export function argFiller(
  args: readonly Argument[] = [],
  secrets?: SecretValues,
): (metric: Metric) => Metric {
  const values = new Map(args.map((arg) => [`args.${arg.name}`, valueOf(arg, secrets)]));
  let inserted = 0;

  function lookUp(placeholder: string): string {
    const value = values.get(placeholder.trim());
    if (value === undefined) {
      if (isMeantAsArg(placeholder, args)) throw new ArgumentError(`failed to resolve {{${placeholder}}}`);
      return `{{${placeholder}}}`;
    }
    inserted += value.length;
    if (inserted > MAX_INSERTED_CHARACTERS)
      throw new ArgumentError(`the args add more than ${MAX_INSERTED_CHARACTERS} characters to the metrics`);
    return value;
  }

  return (metric) => mapStrings(metric, (text) => replacePlaceholders(text, lookUp)) as Metric;
}

function valueOf({ name, value, valueFrom }: Argument, secrets: SecretValues | undefined): string {
  if (valueFrom?.secretKeyRef !== undefined) return secrets?.get(name) ?? SECRET_STAND_IN;
  if (value === undefined) throw new ArgumentError(`argument "${name}" was not supplied`);
  return value;
}

function isMeantAsArg(placeholder: string, args: readonly Argument[]): boolean {
  const [prefix, ...rest] = placeholder.trim().split(".");
  return prefix === "args" || args.some(({ name }) => name === rest.join("."));
}

/** What is between the braces of each placeholder that would end a run with these args. */
export function unresolvedIn(text: string, args: readonly Argument[]): string[] {
  return Array.from(text.matchAll(PLACEHOLDER), ([, inner = ""]) => inner).filter(
    (inner) => isMeantAsArg(inner, args) && !args.some(({ name }) => `args.${name}` === inner.trim()),
  );
}

/** `lookUp` also gets the text since the previous placeholder. */
export function replacePlaceholders(
  text: string,
  lookUp: (placeholder: string, before: string) => string,
): string {
  let position = 0;
  return text.replace(PLACEHOLDER, (whole, inner: string, offset: number) => {
    const before = text.slice(position, offset);
    position = offset + whole.length;
    return lookUp(inner, before);
  });
}

export function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)]),
  );
}

/** Whether an arg fills in some of the value. */
export function usesArg(value: unknown): boolean {
  return typeof value === "string" && value.search(PLACEHOLDER) >= 0;
}
