import { messageOf } from "@slipway/async";
import { evaluateBare } from "../../../expressions/index.ts";
import { TerminalError } from "../../../model/terminal-error.ts";
import type { Candidate } from "./search.ts";

export function passesExpression(source: string, candidate: Candidate, now: number): boolean {
  const { id, author, committer, subject, tag } = candidate;
  const date = new Date(candidate.date);
  const own = tag
    ? { tag: tag.name, creatorDate: date, tagger: tag.tagger, annotation: tag.annotation }
    : { commitDate: date };

  let result: unknown;
  try {
    result = evaluateBare(source, { id, author, committer, subject, ...own }, { now });
  } catch (cause) {
    throw new TerminalError(`expressionFilter: ${messageOf(cause)}`, { cause });
  }
  if (typeof result === "boolean") return result;
  throw new TerminalError(`expressionFilter must give true or false, not ${JSON.stringify(result)}`);
}
