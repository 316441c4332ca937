import { isAbsolute, join } from "node:path";
import { isScalar, visit } from "yaml";
import { TerminalError } from "../../model/terminal-error.ts";
import { withFileName, readText } from "../workspace/files.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { canBePlain, isNullText } from "../../model/yaml-scalar.ts";
import { parseYaml } from "../files/formats/yaml.ts";

// To check which files helm or kustomize will open, YAML must be read exactly as they read it. So this module
// refuses the YAML on which parsers differ, and finds a field under every spelling that Go would take.

/** Stands in for a plain scalar, such as `010` or `yes`, that Go's parser would turn into other text. */
const UNQUOTED = "\0unquoted";

export interface ParseOptions {
  /** Makes it an error to take such a scalar for a string. */
  readonly needsQuotes?: boolean;
}

/** Each document, with every scalar as a string, and null as an empty one. */
export function parseStrictly(text: string, { needsQuotes }: ParseOptions = {}): unknown[] {
  if (/[\u0085\u2028\u2029]/.test(text)) throw new Error("it has a Unicode line separator; escape it");
  // Go's parser would take either for part of a key, and so see other references than are checked here.
  if (/^(---#|(?<!^---\r?\n)\uFEFF)/m.test(text.replace(/^\uFEFF/, "")))
    throw new Error("a line starts with ---# or with a stray byte order mark");
  return parseYaml(text, { schema: "failsafe", stringKeys: true }).map((document): unknown => {
    visit(document, {
      Node(role, node) {
        if (node.tag && !/^tag:yaml\.org,2002:(str|map|seq)$/.test(node.tag)) {
          throw new Error(`the tag ${node.tag} is not supported`);
        }
        if (role === "key" || !isScalar(node) || node.type !== "PLAIN" || node.tag) return;
        const source = String(node.value);
        if (isNullText(source)) node.value = "";
        else if (needsQuotes && isChangedByGo(source)) node.value = { [UNQUOTED]: source };
      },
    });
    // The round trip refuses an alias that contains itself.
    return JSON.parse(JSON.stringify(document.toJS()));
  });
}

function isChangedByGo(source: string): boolean {
  return /^[\w.:+ -]+$/.test(source) && !/^(true|false|[1-9]\d{0,5})$/.test(source) && !canBePlain(source);
}

export async function readStrictly(
  workspace: Workspace,
  path: string,
  options?: ParseOptions,
): Promise<unknown[]> {
  const { text } = await readText(workspace, path);
  return withFileName(path, () => parseStrictly(text, options));
}

/** With names in lower case, and with all that merge keys bring in. */
export function fieldsOf(node: unknown): [string, unknown][] {
  if (Array.isArray(node)) return node.flatMap(fieldsOf);
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([name, value]): [string, unknown][] =>
    name === "<<" ? fieldsOf(value) : [[name.toLowerCase().replaceAll("ſ", "s"), value]],
  );
}

/** Everything at a dotted path, through any lists on the way. */
export function valuesAt(node: unknown, path: string): unknown[] {
  return path
    .toLowerCase()
    .split(".")
    .reduce<unknown[]>(
      (nodes, part) => fieldsOf(nodes).flatMap(([name, value]) => (name === part ? value : [])),
      [node],
    );
}

export function stringsAt(node: unknown, path: string): string[] {
  const values = valuesAt(node, path);
  const [unquoted] = valuesAt(values, UNQUOTED);
  if (unquoted) throw new TerminalError(`the ${path} ${JSON.stringify(unquoted)} must be in quotes`);
  return values.filter((value): value is string => typeof value === "string" && value !== "");
}

/** Empty if it is not set. */
export function stringAt(node: unknown, path: string): string {
  if (valuesAt(node, path).length > 1) throw new TerminalError(`${path} is given more than once`);
  return stringsAt(node, path)[0] ?? "";
}

/** Where a file in `dir` points, as a path from the root with no link in it. */
export async function follow(workspace: Workspace, dir: string, reference: string): Promise<string> {
  if (isAbsolute(reference)) {
    throw new TerminalError(`the path ${JSON.stringify(reference)} in ${dir} leaves the working directory`);
  }
  // Like Go, `join` takes out `..` before any link is followed.
  return workspace.display(await workspace.resolve(join(dir, reference)));
}
