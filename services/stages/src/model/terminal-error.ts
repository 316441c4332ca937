/** A fault in a manifest, which trying again cannot mend. */
export class TerminalError extends Error {
  override readonly name = "TerminalError";
}
