import {
  Composer,
  CST,
  type Document,
  type DocumentOptions,
  isScalar,
  LineCounter,
  type ParseOptions,
  Parser,
  type Scalar,
  type SchemaOptions,
  visit,
  YAMLParseError,
} from "yaml";
import { lexemesOf } from "./lexer.ts";

export type YamlOptions = Omit<ParseOptions, "uniqueKeys"> & DocumentOptions & SchemaOptions;

export interface YamlStream {
  /** Each has its own errors, but a repeated key is not one. Their ranges are offsets in the text as it was given. */
  readonly documents: Document.Parsed[];
  readonly positionAt: (offset: number) => { line: number; col: number };
}

export function parseDocuments(text: string, options: YamlOptions = {}): YamlStream {
  const lines = new LineCounter();
  const composer = new Composer({
    ...options,
    logLevel: "error",
    // A comment needs no space before it.
    strict: false,
    // The library's check compares each key with every other, which takes minutes on a long mapping.
    uniqueKeys: false,
  });
  const documents = [...composer.compose(tokensIn(text, lines))];
  for (const document of documents) blameUnclosed(document, text);
  return { documents, positionAt: lines.linePos };
}

function* tokensIn(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let previous = "";
  for (const lexeme of lexemesOf(text)) {
    if (lexeme === CST.BOM && previous !== CST.SCALAR) parser.offset += lexeme.length;
    else yield* parser.next(lexeme);
    previous = lexeme;
  }
  yield* parser.end();
}

/** A bracket or quote that is left open takes in the lines after it, so the first error is far from its cause. */
function blameUnclosed(document: Document, text: string): void {
  const [first] = document.errors;
  if (first === undefined) return;
  const [at] = first.pos;
  visit(document, {
    Value(_role, node) {
      const [start = 0, end = 0] = node.range ?? [];
      const isOpen = isScalar(node)
        ? node.type?.startsWith("QUOTE") && end === at && text.slice(start, end).includes("\n")
        : node.flow && /[[{]/.test(text.charAt(start)) && !/[\]}]/.test(text.charAt(end - 1));
      if (!isOpen || start > at) return undefined;
      document.errors.unshift(
        new YAMLParseError([start, end], "MISSING_CHAR", `this ${text[start]} is not closed`),
      );
      return visit.BREAK;
    },
  });
}

/** The keys that their mapping already has. */
export function repeatedKeys(document: Document): Scalar[] {
  const repeated: Scalar[] = [];
  visit(document, {
    Map(_role, { items }) {
      const seen = new Set<string | undefined>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.source)) repeated.push(key);
        seen.add(key.source);
      }
    },
  });
  return repeated;
}
