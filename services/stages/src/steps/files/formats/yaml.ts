import {
  type Document,
  type DocumentOptions,
  isScalar,
  parseAllDocuments,
  type ParseOptions,
  type SchemaOptions,
  visit,
  type YAMLError,
} from "yaml";

/** The documents that hold something. Positions in them are positions in `text`. */
export function parseYaml(
  text: string,
  { uniqueKeys = true, ...options }: ParseOptions & DocumentOptions & SchemaOptions = {},
): Document.Parsed[] {
  // YAML takes a lone CR for a line break, and the library does not.
  const source = text.replace(/\r(?!\n)/g, "\n");
  const documents = parseAllDocuments(source, { ...options, logLevel: "error", uniqueKeys: false });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw new Error(`it is not valid YAML: ${explain(error, source)}`);
  if (uniqueKeys) documents.forEach(refuseRepeatedKeys);
  return documents.filter(({ contents }) => contents && !(isScalar(contents) && contents.source === ""));
}

function explain({ message, linePos }: YAMLError, source: string): string {
  const line = source.split("\n")[(linePos?.[0].line ?? 0) - 1];
  // The lines after the first quote the file, which may hold a secret.
  return (
    message.replace(/:?\n[^]*/, "") + (line?.includes("\u00A0") ? "; that line has a no-break space" : "")
  );
}

/** The library's own check compares every key with every other, which takes minutes on a long mapping. */
function refuseRepeatedKeys(document: Document): void {
  visit(document, {
    Map(_role, { items }) {
      const seen = new Set<string | undefined>();
      for (const { source } of items.map(({ key }) => key).filter(isScalar)) {
        if (seen.has(source)) throw new Error(`it has the key ${source} twice`);
        seen.add(source);
      }
    },
  });
}

const YAML_1_1_WORDS = new Map([
  ..."y Y yes Yes YES on On ON".split(" ").map((word) => [word, true] as const),
  ..."n N no No NO off Off OFF".split(" ").map((word) => [word, false] as const),
]);

/** The first document, as the JSON that Helm and Kubernetes would read. A number that JSON would lose is given as text. */
export function readYaml(text: string, { uniqueKeys = true } = {}): unknown {
  const [document] = parseYaml(text, { merge: true, schema: "core", resolveKnownTags: false, uniqueKeys });
  if (!document) return {};
  visit(document, {
    Scalar(role, node) {
      const { value, source = "", type, tag } = node;
      if (role === "key") node.value = typeof value === "number" ? source : value;
      else if (type === "PLAIN" && !tag) node.value = plainValue(source, value);
    },
  });
  return JSON.parse(JSON.stringify(document.toJS()));
}

/** `read` is what YAML 1.2 makes of it. */
function plainValue(source: string, read: unknown): unknown {
  const [, sign = "", digits] =
    /^([-+]?)(\d+|0b[01]+|0o[0-7]+|0x[\da-f]+)$/i.exec(source.replace(/(?<=.)_/g, "")) ?? [];
  if (digits === undefined)
    return typeof read === "number" && !Number.isFinite(read) ? source : (YAML_1_1_WORDS.get(source) ?? read);
  const size = Number(digits.replace(/^0(?=[0-7]+$)/, "0o"));
  return Number.isSafeInteger(size) ? Number(`${sign}${size}`) : source;
}
