export interface Part {
  readonly name: string;
  /** Set if it can stand for an item of a list. */
  readonly index?: number;
}

export interface Update {
  readonly key: string;
  readonly value: unknown;
}

/** The dots in a query, as in `#(name=="a.b")`, do not end it. */
const PART = /\.(#\([^()]*\)(?=\.|$)|(?:\\.?|[^\\.])*)/gs;

/** `a.0.b\.c` is `a`, `0` and `b.c`. `:0` is a name, and never an index. */
export function splitKey(key: string): Part[] {
  return Array.from(`.${key.trim()}`.matchAll(PART), ([, written = ""]) => {
    const name = written.replace(/^:/, "").replace(/\\(\W)/g, "$1");
    if (name === "") throw new Error(`the key ${key} has an empty part`);
    return /^(\d+|-1)$/.test(written) ? { name, index: Number(written) } : { name };
  });
}
