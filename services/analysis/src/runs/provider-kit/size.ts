import type { StringMap } from "@slipway/resources";

/** The bytes that the API server stores for a value. It writes these characters as six-byte escapes. */
export function storedSize(value: unknown): number {
  const json = JSON.stringify(value);
  return Buffer.byteLength(json) + 5 * (json.match(/[<>&\u2028\u2029]/g)?.length ?? 0);
}

/** Drops whole entries, since half a secret could no longer be masked. */
export function entriesWithin(map: StringMap, bytes: number): StringMap {
  const kept: [string, string][] = [];
  let room = bytes;
  for (const entry of Object.entries(map)) {
    const size = storedSize(entry);
    if (size > room) continue;
    room -= size;
    kept.push(entry);
  }
  return Object.fromEntries(kept);
}
