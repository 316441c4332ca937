import { z } from "zod";
import type { Outcome } from "../step.ts";

export const nonEmpty = z.string().min(1, "must not be empty");

/** A successful outcome, with a commit message for a later git-commit step. */
export function changed(subject: string, details: readonly string[], gap = "\n\n"): Outcome {
  const list = details.map((detail) => `- ${detail}`).join("\n");
  return { status: "Succeeded", output: { commitMessage: `${subject}${gap}${list}`.trimEnd() } };
}
