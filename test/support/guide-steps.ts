import { marked, type Token, type Tokens } from "marked";

/** `line` is the page's line on which the block's text starts. */
export type Step =
  | { kind: "save"; line: number; text: string; file: string }
  | { kind: "run"; line: number; text: string; expected?: string };

/**
 * What a reader does on a page:
 * - runs each `sh` block, and compares its output with the next code block, if that is a `text` block;
 * - saves each `yaml` block whose first line is `# NAME.yaml`;
 * - skips a block that follows the comment `<!-- not run -->`.
 */
export function stepsOf(markdown: string): Step[] {
  const blocks = blocksOf(markdown);
  return blocks.flatMap(({ lang, text, line, skipped }, index): Step[] => {
    if (skipped) return [];
    if (lang === "sh") {
      const next = blocks[index + 1];
      return [
        { kind: "run", line, text, ...(next?.lang === "text" && !next.skipped && { expected: next.text }) },
      ];
    }
    const file = lang === "yaml" ? /^# (\S+\.yaml)\n/.exec(text)?.[1] : undefined;
    return file === undefined ? [] : [{ kind: "save", line, text, file }];
  });
}

/**
 * The first expected line that the output lacks. Lines must match whole and in order, but others may come between
 * them. A run of spaces counts as one, and `…` matches any text within a line.
 */
export function firstMissingLine(expected: string, output: string): string | undefined {
  const printed = linesOf(output);
  let position = 0;
  for (const line of linesOf(expected).filter((each) => each !== "…")) {
    const literals = line.split("…").map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    const pattern = new RegExp(`^${literals.join(".*")}$`);
    position = printed.findIndex((each, index) => index >= position && pattern.test(each)) + 1;
    if (position === 0) return line;
  }
  return undefined;
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter(Boolean);
}

function blocksOf(markdown: string) {
  const tokens: Token[] = [];
  void marked.walkTokens(marked.lexer(markdown), (token) => {
    if (token.type !== "space") tokens.push(token);
  });

  // marked gives no positions, so each block's opening fence is looked for after the end of the block before.
  const lines = markdown.split("\n");
  let end = 0;
  return tokens.flatMap((token, index) => {
    if (token.type !== "code") return [];
    const { lang, text, raw } = token as Tokens.Code;
    const rawLines = raw.trim().split("\n");
    const fence = lines.findIndex((line, at) => at >= end && line.trimEnd().endsWith(rawLines[0]!.trim()));
    end = fence + rawLines.length;
    return [{ lang, text, line: fence + 2, skipped: tokens[index - 1]?.raw.trim() === "<!-- not run -->" }];
  });
}
