import type { Progress } from "../progress.ts";
import type { Tool } from "./catalog.ts";

export interface InstallContext {
  /** The source's work directory, for one installation of several tools. It is deleted afterwards. */
  readonly dir: string;
  readonly cacheDir: string;
  readonly progress: Progress;
}

/** One place to get programs from. */
export interface Source {
  readonly name: string;
  /**
   * How to get the tool, or undefined if this source has none for this machine. The function unpacks it
   * in the work directory and returns the program's path.
   */
  offer(tool: Tool): ((context: InstallContext) => Promise<string>) | undefined;
}
