import { TerminalError } from "../../model/terminal-error.ts";

const MAX_CONTENT_BYTES = 100 << 20;
const MAX_ENTRIES = 50_000;
/** A whole archive once it is decompressed: with its headers, its padding and what is ignored. */
export const MAX_ARCHIVE_BYTES = 200 << 20;

/** Counts what goes into an archive or comes out of one, and throws as soon as it is too much. */
export class Tally {
  #entries = 0;
  #bytes = 0;

  add(bytes: number): void {
    if (++this.#entries > MAX_ENTRIES)
      throw new TerminalError(`it has more than ${MAX_ENTRIES} files and directories`);
    if ((this.#bytes += bytes) > MAX_CONTENT_BYTES)
      throw new TerminalError(`its files add up to more than ${MAX_CONTENT_BYTES >> 20} MiB`);
  }
}
