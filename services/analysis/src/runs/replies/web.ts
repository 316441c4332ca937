import { messageOf } from "@slipway/async";
import { compileJsonPath } from "@slipway/expr";
import { outcomeFor } from "../provider-kit/conditions.ts";
import { formatJson } from "../provider-kit/format.ts";
import { parseJson } from "../provider-kit/parse.ts";
import { defineEvaluator, type HttpReply } from "../provider-kit/reply.ts";

interface WebReply extends HttpReply {
  readonly jsonPath: string | undefined;
}

const WHOLE_DOCUMENT = "{$}";

export const webReply = defineEvaluator(
  "the web server",
  (reply: WebReply, { conditions, now, maxLength }) => {
    if (!reply.ok) throw new Error(`received non 2xx response code: ${reply.status}`);
    if (reply.status === 206) throw new Error("the reply is partial: received response code 206");

    const [body, path] = [reply.bytes.toString(), reply.jsonPath || WHOLE_DOCUMENT];
    const document = parseJson(body);
    // A proxy's sign-in or error page comes with a 200 too.
    if (document === undefined && path !== WHOLE_DOCUMENT)
      throw new Error("Could not find JSONPath in body: it is not JSON");
    const result = document === undefined ? body : onlyMatch(compileJsonPath(path), document);
    return {
      ...outcomeFor(conditions, { shape: "json", value: result }, now),
      value: document === undefined ? body : formatJson(result, maxLength),
    };
  },
);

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
