import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { CliError } from "../cli-error.ts";

export interface Outcome {
  readonly succeeded: boolean;
  readonly stdout: string;
}

/** Runs the user's own kubectl, with their environment and their standard error. */
export async function kubectl(args: readonly string[], input?: string | Buffer): Promise<Outcome> {
  const child = spawn("kubectl", args, { stdio: ["pipe", "pipe", "inherit"] });
  // It may exit without reading, and then its exit code says why.
  child.stdin.on("error", () => {});
  child.stdin.end(input);
  try {
    const [stdout, [code]] = await Promise.all([
      text(child.stdout),
      once(child, "close") as Promise<unknown[]>,
    ]);
    return { succeeded: code === 0, stdout };
  } catch (cause) {
    throw new CliError("cannot run kubectl, which this command needs on the PATH", { cause });
  }
}
