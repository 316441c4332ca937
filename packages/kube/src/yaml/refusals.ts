// What the library reads, and kubectl does not.
import { CST } from "yaml";
import { lexemesOf } from "./lexer.ts";

export interface Refusal {
  readonly offset: number;
  readonly message: string;
}

const CONTROL = /(?![\t\n\r\x85])\p{Cc}/u;
const MARKERS: readonly string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

/** The first place at which kubectl would stop. */
export function kubectlRefusal(text: string): Refusal | undefined {
  const control = text.search(CONTROL);
  if (control >= 0) return { offset: control, message: "kubectl refuses a control character" };

  let [offset, depth] = [0, 0];
  let previous: CST.TokenType | "text" | null = null;
  for (const lexeme of lexemesOf(text)) {
    const type: CST.TokenType | "text" | null = previous === "scalar" ? "text" : CST.tokenType(lexeme);
    if (type === "flow-map-start" || type === "flow-seq-start") depth++;
    if (type === "flow-map-end" || type === "flow-seq-end") depth--;

    if (type === "text" && depth > 0 && lexeme.includes("?"))
      return { offset, message: "between brackets, kubectl needs quotes around a value with a ?" };
    if (
      type === "space" &&
      depth === 0 &&
      lexeme.startsWith("\t") &&
      (previous === "seq-item-ind" || text[offset - 1] === "\n")
    )
      return { offset, message: "kubectl refuses a tab as indentation, even on a line with no value" };
    if (type === "byte-order-mark" && !followsSeparator(text, offset))
      return { offset, message: "kubectl takes a byte order mark only on the line after a ---" };

    if (!MARKERS.includes(lexeme)) offset += lexeme.length;
    previous = type;
  }
  return undefined;
}

function followsSeparator(text: string, offset: number): boolean {
  return offset === 0 || text.startsWith("---", text.lastIndexOf("\n", offset - 2) + 1);
}
