import { messageOf } from "@slipway/async";
import { compileJsonPath } from "@slipway/expr";
import { outcomeFor } from "../provider-kit/conditions.ts";
import { formatJson } from "../provider-kit/format.ts";
import { parseJson } from "../provider-kit/parse.ts";
import {
  defineEvaluator,
  type Evaluation,
  type HttpReply,
  type MeasureResponse,
} from "../provider-kit/reply.ts";

interface WebReply extends HttpReply {
  readonly jsonPath: string | undefined;
}

const WHOLE_DOCUMENT = "{$}";
const PASSWORD_FIELD = /type=["']?password/i;

/** A metric may be meant to fetch a page, so one is judged. If it does not pass, the page is the likely cause. */
export const webReply = defineEvaluator("the web server", (reply: WebReply, evaluation) => {
  const { pageError } = reply;
  if (pageError === undefined) return judged(reply, evaluation);
  try {
    const response = judged(reply, evaluation);
    if (response.phase !== "Successful") return { ...response, message: pageError };
    const { successCondition, failureCondition } = evaluation.conditions;
    if (failureCondition && !successCondition && PASSWORD_FIELD.test(reply.bytes.toString()))
      throw new Error("a failureCondition alone cannot judge this reply");
    return response;
  } catch (cause) {
    throw new Error(`${messageOf(cause)}; ${pageError}`, { cause });
  }
});

function judged(reply: WebReply, { conditions, now, maxLength }: Evaluation): MeasureResponse {
  if (!reply.ok) throw new Error(`received non 2xx response code: ${reply.status}`);
  if (reply.status === 206) throw new Error("the reply is partial: received response code 206");

  const [body, path] = [reply.bytes.toString(), reply.jsonPath || WHOLE_DOCUMENT];
  const document = parseJson(body);
  if (document === undefined && path !== WHOLE_DOCUMENT)
    throw new Error("Could not find JSONPath in body: it is not JSON");
  const result = document === undefined ? body : onlyMatch(compileJsonPath(path), document);
  return {
    ...outcomeFor(conditions, { shape: "json", value: result }, now),
    value: document === undefined ? body : formatJson(result, maxLength),
  };
}

function onlyMatch(select: (document: unknown) => unknown[], document: unknown): unknown {
  let matches: unknown[];
  try {
    matches = select(document);
  } catch (cause) {
    throw new Error(`Could not find JSONPath in body: ${messageOf(cause)}`, { cause });
  }
  if (matches.length === 0) throw new Error("result of web metric produced no value");
  if (matches.length > 1)
    throw new Error(
      `jsonPath matches ${matches.length} values: select one, or select their list and judge it with all(result, ...)`,
    );
  return matches[0];
}
