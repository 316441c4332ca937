import { ClientError, ServerError, Status } from "nice-grpc";
import type { Path } from "./endpoint.ts";
import { printable } from "./terminal/text.ts";

/** An error with an exit code that scripts can test. Its message is one line, safe to print. */
export class CliError extends Error {
  override readonly name = "CliError";
  readonly exitCode: number;

  constructor(message: string, { exitCode = 1, ...options }: ErrorOptions & { exitCode?: number } = {}) {
    super(printable(message), options);
    this.exitCode = exitCode;
  }
}

type Peer = Pick<Path, "title" | "obstacle">;

export function cliErrorOf(error: unknown, path: Peer): CliError {
  return error instanceof CliError ? error : new CliError(explain(error, path), { cause: error });
}

function explain(error: unknown, path: Peer): string {
  if (error instanceof ServerError) return error.details;
  if (!(error instanceof ClientError)) return error instanceof Error ? error.message : String(error);
  const { details } = error;
  const isUnanswered = error.code === Status.UNAVAILABLE || error.code === Status.DEADLINE_EXCEEDED;
  return isUnanswered ? `calling ${path.title}: ${path.obstacle?.()?.reason ?? details}` : details;
}
