import { readValues, YamlError } from "@slipway/kube/yaml";
import type { z } from "zod";

/** The notification settings are invalid. It goes into an Event, so it never quotes a service's settings. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
}

export function parsedYaml(text: string): unknown {
  try {
    return readValues(text)[0] ?? null;
  } catch (error) {
    throw error instanceof YamlError ? new ConfigError(error.message) : error;
  }
}

export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { success, data, error } = schema.safeParse(value, {
    error: ({ input }) => (input === undefined ? "is required" : undefined),
  });
  if (success) return data;
  const errors = error.issues.map(({ path, message }) =>
    [path.join("."), message].filter(Boolean).join(": "),
  );
  throw new ConfigError(errors.join("; "));
}

/** Prefixes a ConfigError with the place that it is about. */
export function within<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof ConfigError ? new ConfigError(`${place}: ${error.message}`) : error;
  }
}

/** Adds a ConfigError to `errors` and returns undefined, so that one bad entry does not stop the others. */
export function collectError<T>(errors: string[], read: () => T, consequence = ""): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    errors.push(error.message + consequence);
    return undefined;
  }
}
