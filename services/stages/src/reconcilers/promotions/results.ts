// What a step gives, made fit to keep. A text is masked before it is cut, since half a secret would not be recognised.
import { messageOf } from "@slipway/async";
import { ProgramError } from "@slipway/programs";
import type { PromotionStatus } from "@slipway/resources";
import { type Offload, TaskLimitError } from "@slipway/workers/task";
import { InvalidConfigError } from "../../expressions/config.ts";
import { masked } from "../../expressions/masking.ts";
import type { Secrets } from "../../expressions/secrets.ts";
import { LEDGER } from "./ledger.ts";
import { cut, finish, MAX_MESSAGE_LENGTH, type Result } from "./status.ts";

/** By name, because an error loses its class in a worker. */
const TERMINAL = new Set(["TerminalError", "ExprError", "TaskLimitError"]);
const DISK_FULL = /no space left on device|quota exceeded|\bEDQUOT\b/i;

export async function failureOf(error: unknown, secrets: Secrets, offload: Offload): Promise<Result> {
  if (error instanceof InvalidConfigError) return { status: "Failed", message: error.message };
  const terminal = error instanceof Error && TERMINAL.has(error.name);
  const message =
    error instanceof ProgramError ? await maskedMessageOf(error, secrets, offload) : messageOf(error);
  return { status: "Errored", message: explained(message), terminal };
}

/** Programs tell of a full disk only in words. */
export function explained(message: string): string {
  return DISK_FULL.test(message) ? `the work directory is full: ${message}` : message;
}

export async function withShortMessage(result: Result, secrets: Secrets, offload: Offload): Promise<Result> {
  const { message = "" } = result;
  if (message.length <= MAX_MESSAGE_LENGTH) return result;
  return { ...result, message: cut(await masked(message, secrets, offload).catch(withheld)) };
}

/** A status that cannot be masked within a worker's limits is replaced by one that ends the Promotion. */
export async function maskedStatus(
  status: PromotionStatus,
  secrets: Secrets,
  offload: Offload,
  now: number,
): Promise<PromotionStatus> {
  const { message, state, stepExecutionMetadata: steps } = status;
  const outputs = Object.entries(state ?? {}).filter(([alias]) => alias !== LEDGER);
  try {
    // In lists, since the keys of a map would be masked too.
    const [newMessage, newOutputs, messages] = await masked(
      [message, outputs.map(([, output]) => output), steps?.map((each) => each.message)] as const,
      secrets,
      offload,
    );
    return {
      ...status,
      message: newMessage,
      state: state && {
        ...state,
        ...Object.fromEntries(outputs.map(([alias], index) => [alias, newOutputs[index]])),
      },
      stepExecutionMetadata: steps?.map((each, index) => ({ ...each, message: messages?.[index] })),
    };
  } catch (error) {
    if (!(error instanceof TaskLimitError)) throw error;
    return finish(
      { ...status, state: undefined, stepExecutionMetadata: undefined },
      "Errored",
      error.message,
      now,
    );
  }
}

/** The error's own message has only the end of the program's output. */
function maskedMessageOf(error: ProgramError, secrets: Secrets, offload: Offload): Promise<string> {
  const { program, exitCode, stdout, stderr } = error;
  return masked(stderr.trim() ? stderr : stdout, secrets, offload).then(
    (output) => new ProgramError(program, exitCode, "", output).message,
    withheld,
  );
}

function withheld(error: unknown): string {
  return `its message is withheld: ${messageOf(error)}`;
}
