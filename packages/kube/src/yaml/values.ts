// The data that kubectl makes of YAML: a mixture of versions 1.1 and 1.2.
import { type Document, isCollection, isScalar, type Scalar, visit } from "yaml";
import { parseDocuments, type YamlOptions } from "./documents.ts";

type Merge = NonNullable<Scalar["addToJSMap"]>;

/** Parse with these for `valueOf`. */
export const DATA: YamlOptions = { schema: "core", merge: true, resolveKnownTags: false };

const MAX_ALIASES = 10_000;
const BOOLEANS = new Map([
  ..."y Y yes Yes YES on On ON".split(" ").map((word) => [word, true] as const),
  ..."n N no No NO off Off OFF".split(" ").map((word) => [word, false] as const),
]);
const TYPED = /^tag:yaml\.org,2002:(bool|int|float)$/;
const INTEGER = /^([-+]?)(\d+|0b[01]+|0o[0-7]+|0x[\da-f]+)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** Its message gives the position and never quotes the text, which may hold a secret. */
export class YamlError extends Error {
  override readonly name = "YamlError";
  readonly offset: number | undefined;

  constructor(message: string, offset?: number) {
    super(message);
    this.offset = offset;
  }
}

/** The value of each document that has one. Of a key that is given twice, the last counts. */
export function readValues(source: string | Uint8Array): unknown[] {
  const { documents, positionAt } = parseDocuments(
    typeof source === "string" ? source : decode(source),
    DATA,
  );
  return documents.flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new YamlError(`line ${positionAt(error.pos[0]).line} is not valid YAML`);
    const value = valueOf(document);
    return value === null ? [] : [value];
  });
}

export function decode(bytes: Uint8Array): string {
  // PowerShell's `>` writes UTF-16.
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8").decode(
    bytes,
  );
}

/** Modifies the document. Throws `YamlError`. */
export function valueOf(document: Document): unknown {
  visit(document, {
    Scalar(_role, node) {
      const { type, tag, source = "", value } = node;
      if (tag === "tag:yaml.org,2002:binary") node.value = Buffer.from(source, "base64").toString();
      else if (tag ? TYPED.test(tag) : type === "PLAIN")
        node.value = plainValue(source) ?? (typeof value === "number" ? source : value);
    },
    Pair(_role, { key }) {
      if (isCollection(key))
        throw new YamlError(
          "a mapping or a list is used as a key, as in a {{ template }} that is not rendered",
          key.range?.[0],
        );
      if (isScalar(key) && key.addToJSMap) key.addToJSMap = overriding(key.addToJSMap);
    },
  });
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    // This throws on a value that contains itself.
    JSON.stringify(value);
    return value;
  } catch {
    throw new YamlError("a YAML alias cannot be resolved");
  }
}

/** The boolean or number that an unquoted scalar stands for. */
export function plainValue(source: string): boolean | number | undefined {
  const bare = source.replace(/(?<=.)_/g, "");
  const [, sign = "", digits] = INTEGER.exec(bare) ?? [];
  if (digits !== undefined) return Number(`${sign}${Number(digits.replace(/^0(?=[0-7]+$)/, "0o"))}`);
  return FLOAT.test(bare) && Number.isFinite(Number(bare)) ? Number(bare) : BOOLEANS.get(source);
}

/** The keys that come before a `<<` lose to it. The library's merge adds only what is missing. */
function overriding(merge: Merge): Merge {
  return (context, target, source) => {
    const merged = new Map<unknown, unknown>();
    merge(context, merged, source);
    for (const [key, value] of merged) {
      if (target instanceof Map) target.set(key, value);
      else
        Object.defineProperty(target, String(key), {
          value,
          writable: true,
          enumerable: true,
          configurable: true,
        });
    }
  };
}
