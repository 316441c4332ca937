import { isUtf8 } from "node:buffer";

export interface Text {
  /** Without a byte order mark. */
  readonly text: string;
  /** Back to the encoding, and the mark, that the text came with. */
  readonly encode: (text: string) => Buffer;
}

const MARK = "\uFEFF";

export function decode(bytes: Buffer): Text {
  const start = bytes.subarray(0, 2).toString("hex");
  if ((start === "fffe" || start === "feff") && bytes.length % 2 === 0) {
    const ordered = (buffer: Buffer): Buffer => (start === "feff" ? Buffer.from(buffer).swap16() : buffer);
    return {
      text: ordered(bytes).toString("utf16le", 2),
      encode: (text) => ordered(Buffer.from(MARK + text, "utf16le")),
    };
  }
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("it is not UTF-8 text; save it as UTF-8");

  const whole = bytes.toString();
  const mark = whole.startsWith(MARK) ? MARK : "";
  return { text: whole.slice(mark.length), encode: (text) => Buffer.from(mark + text) };
}

export function lineEndingOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
}
