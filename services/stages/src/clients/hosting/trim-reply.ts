import { defineTask } from "@slipway/workers/task";
import { TerminalError } from "../../model/terminal-error.ts";

/** The main thread parses no more than this of a reply from a host that a Project has named. */
export const MAX_PARSED_MIB = 4;

/** These make a reply large, and no step reads them. */
const BULKY_FIELDS = new Set(["patch", "diff", "body", "description"]);

export const TRIM_REPLY = defineTask("reading the host's reply", (bytes: Buffer): string => {
  const text = JSON.stringify(parsed(bytes), (key, value: unknown) =>
    BULKY_FIELDS.has(key) ? undefined : value,
  );
  if (text.length <= MAX_PARSED_MIB << 20) return text;
  throw new TerminalError(
    `the host's reply is larger than ${MAX_PARSED_MIB} MiB without its diffs and descriptions`,
  );
});

function parsed(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    // The parser's message would quote the reply.
    throw new Error("the host's reply is not JSON");
  }
}
