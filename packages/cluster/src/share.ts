type Fields = Record<string, unknown>;

/**
 * Replaces each part of `fresh`, which was just parsed, that equals the same part of `known` with that part. Equal parts
 * then take memory once, and whatever is memoized for them is not computed again.
 */
export function share<T>(fresh: T, known: unknown): T {
  if (!isSameShape(fresh, known)) return (fresh === known ? known : fresh) as T;
  const [ours, theirs] = [fresh as Fields, known as Fields];
  const keys = Object.keys(ours);
  let isEqual = keys.length === Object.keys(theirs).length;
  for (const key of keys) {
    if (Object.hasOwn(theirs, key)) ours[key] = share(ours[key], theirs[key]);
    isEqual &&= Object.hasOwn(theirs, key) && ours[key] === theirs[key];
  }
  return isEqual ? (known as T) : fresh;
}

function isSameShape(a: unknown, b: unknown): boolean {
  return a !== b && isObject(a) && isObject(b) && Array.isArray(a) === Array.isArray(b);
}

function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}
