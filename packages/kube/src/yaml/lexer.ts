// Kubernetes' tools parse YAML with a port of libyaml, which accepts more than the specification does. The library has
// no option for that, so steps of its lexer are wrapped. They are private, and its version is pinned.
import { CST, Lexer } from "yaml";

type Step<Result = unknown> = () => Generator<string, Result>;

interface Internals {
  /** The least indentation of a line that continues the present value. */
  indentNext: number;
  flowLevel: number;
  parseQuotedScalar: Step;
  parseFlowCollection: Step;
  parseLineStart: Step;
  pushIndicators: Step<number>;
  peek(length: number): string;
  pushCount(length: number): Generator<string, number>;
}

/** Offsets in the lexemes are offsets in `text`. */
export function lexemesOf(text: string): Iterable<string> {
  const source = text
    // YAML takes a lone CR for a line break, and the library does not.
    .replace(/\r(?!\n)/g, "\n")
    .replace(/^---#.?/gm, ({ length }) => "--- #".slice(0, length));
  return lenientLexer().lex(source);
}

function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const self = lexer as unknown as Internals;

  // Between quotes or brackets, indentation does not matter.
  for (const name of ["parseQuotedScalar", "parseFlowCollection"] as const) {
    const step = self[name].bind(self);
    self[name] = function* () {
      const { indentNext } = self;
      self.indentNext = 0;
      const next = yield* step();
      self.indentNext = indentNext;
      return next;
    };
  }

  // Files that are joined into one keep their byte order marks.
  const parseLineStart = self.parseLineStart.bind(self);
  self.parseLineStart = function* () {
    if (self.peek(1) === CST.BOM) yield* self.pushCount(1);
    return yield* parseLineStart();
  };

  // The dash in `[cat, -]` is a string.
  const pushIndicators = self.pushIndicators.bind(self);
  self.pushIndicators = function* () {
    return self.flowLevel > 0 && /^-[,\]}]/.test(self.peek(2)) ? 0 : yield* pushIndicators();
  };
  return lexer;
}
