import { DATA, parseDocuments, plainValue, repeatedKeys, type YamlOptions } from "@slipway/kube/yaml";
import { type Document, isScalar, visit } from "yaml";

/** The documents that hold something. Positions in them are positions in `text`. */
export function parseYaml(
  text: string,
  { uniqueKeys = true, ...options }: YamlOptions & { uniqueKeys?: boolean } = {},
): Document.Parsed[] {
  const { documents, positionAt } = parseDocuments(text, options);
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) {
    const { line, col } = positionAt(error.pos[0]);
    const hint = text.split(/\r\n?|\n/)[line - 1]?.includes("\u00A0")
      ? "; that line has a no-break space"
      : "";
    throw new Error(`it is not valid YAML: ${error.message} at line ${line}, column ${col}${hint}`);
  }
  const [repeated] = uniqueKeys ? documents.flatMap(repeatedKeys) : [];
  if (repeated) throw new Error(`it has the key ${repeated.source} twice`);
  return documents.filter(({ contents }) => contents && !(isScalar(contents) && contents.source === ""));
}

/** The first document, as the JSON that Helm and Kubernetes would read. A number that JSON would lose is given as text. */
export function readYaml(text: string, { uniqueKeys = true } = {}): unknown {
  const [document] = parseYaml(text, { ...DATA, uniqueKeys });
  if (!document) return {};
  visit(document, {
    Scalar(role, node) {
      const { value, source = "", type, tag } = node;
      if (role === "key") node.value = typeof value === "number" ? source : value;
      else if (type === "PLAIN" && !tag) node.value = exactly(plainValue(source) ?? value, source);
    },
  });
  return JSON.parse(JSON.stringify(document.toJS()));
}

function exactly(value: unknown, source: string): unknown {
  if (typeof value !== "number") return value;
  const isWhole = /^[-+]?(0x|[\d_]+$|0[bo])/i.test(source);
  return (isWhole ? Number.isSafeInteger(value) : Number.isFinite(value)) ? value : source;
}
