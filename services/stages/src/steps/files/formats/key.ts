/** `a.0.b\.c` is `a`, `0` and `b.c`. */
export function splitKey(key: string): string[] {
  const parts = key.split(/(?<!\\)\./).map((part) => part.replaceAll("\\.", "."));
  if (parts.includes("")) throw new Error(`the key ${key} has an empty part`);
  return parts;
}

export function indexIn(part: string): number | undefined {
  return /^\d+$/.test(part) ? Number(part) : undefined;
}

export interface Update {
  readonly key: string;
  readonly value: unknown;
}
