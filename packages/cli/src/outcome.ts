import type { Outcome } from "@slipway/api/analysis";
import { requirePresent } from "./follow.ts";
import { type Format, print, serialised } from "./terminal/output.ts";
import { printable } from "./terminal/text.ts";

export async function printOutcome(
  subject: string,
  answer: Outcome | undefined,
  format: Format | undefined,
): Promise<void> {
  const outcome = requirePresent(answer);
  const sentence = `${subject}${outcome.changed ? "" : " unchanged"}: ${outcome.message}`;
  await print(format ? serialised(outcome, format) : printable(sentence));
}
