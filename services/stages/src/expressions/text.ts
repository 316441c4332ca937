import { define, type FunctionTable, parameters, toData, types, type Value } from "@slipway/expr";
import { stringify } from "yaml";

const { anything } = parameters;

/** How a result is spliced into a string. */
export function spliced(value: Value): string {
  return typeof value === "string" ? value : jsonOf(value);
}

function jsonOf(value: Value): string {
  return typeof value === "bigint" ? String(value) : JSON.stringify(toData(value));
}

/** `onDocument` is called with each text that `asYAML` or `asJSON` makes. */
export function textFunctions(onDocument: (text: string) => void = () => {}): FunctionTable {
  const document = (write: (data: unknown) => string): FunctionTable[string] =>
    define([anything], types.STRING, ([value], { budget }) => {
      const text = budget.text(write(toData(value)));
      onDocument(text);
      return text;
    });
  return {
    quote: define([anything], types.STRING, ([value], { budget }) => budget.text(`"${spliced(value)}"`)),
    unsafeQuote: define([anything], types.STRING, ([value], { budget }) => budget.text(`"${jsonOf(value)}"`)),
    asJSON: document((data) => JSON.stringify(data, undefined, 2)),
    // Quoted as YAML 1.1 needs, which is what Helm and Kubernetes read.
    asYAML: document((data) => stringify(data, { version: "1.1", indentSeq: false, lineWidth: 0 })),
  };
}
