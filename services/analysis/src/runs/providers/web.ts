import { messageOf } from "@slipway/async";
import { compileJsonPath } from "@slipway/expr";
import type { HttpRequest } from "@slipway/http";
import type { WebMetric } from "@slipway/resources";
import { usesArg } from "../../templates/args.ts";
import { outcomeFor } from "../provider-kit/conditions.ts";
import { emptyJsonResults } from "../provider-kit/empty-results.ts";
import { formatJson } from "../provider-kit/format.ts";
import { exchange, headersOf } from "../provider-kit/http.ts";
import { lintExpression } from "../provider-kit/lint.ts";
import { oauth2Headers } from "../provider-kit/oauth2.ts";
import { parseJson } from "../provider-kit/parse.ts";
import type { MeasureRequest, MeasureResponse, Provider } from "../provider-kit/provider.ts";

const DEFAULT_TIMEOUT_SECONDS = 10;
const WHOLE_DOCUMENT = "{$}";

export const web: Provider<WebMetric> = {
  key: "web",
  measure,
  lint: ({ jsonPath }, at) =>
    jsonPath && !usesArg(jsonPath) ? lintExpression(at("jsonPath"), () => compileJsonPath(jsonPath)) : [],
  emptyResults: emptyJsonResults,
  conditionsAreOptional: true,
};

async function measure(
  config: WebMetric,
  { conditions, now, signal }: MeasureRequest,
): Promise<MeasureResponse> {
  const { jsonPath, timeoutSeconds = 0, insecure = false, authentication } = config;
  const request = requestOf(config);
  const path = jsonPath || WHOLE_DOCUMENT;
  const select = compileJsonPath(path);

  const reply = await exchange(
    { timeoutSeconds: timeoutSeconds > 0 ? timeoutSeconds : DEFAULT_TIMEOUT_SECONDS, insecure, signal },
    async (send) => {
      const credentials = await oauth2Headers(authentication?.oauth2, send);
      return send({ ...request, headers: { ...request.headers, ...credentials } });
    },
  );
  if (!reply.ok) throw new Error(`received non 2xx response code: ${reply.status}`);
  if (reply.status === 206) throw new Error("the reply is partial: received response code 206");

  const document = parseJson(reply.body);
  // A proxy's sign-in or error page comes with a 200 too.
  if (document === undefined && path !== WHOLE_DOCUMENT)
    throw new Error("Could not find JSONPath in body: it is not JSON");
  const result = document === undefined ? reply.body : onlyMatch(select, document);
  return {
    ...outcomeFor(conditions, { shape: "json", value: result }, now),
    value: document === undefined ? reply.body : formatJson(result),
  };
}

function requestOf({ url, method: given, headers, body, jsonBody }: WebMetric): HttpRequest {
  const method = given || "GET";
  if (body && jsonBody !== undefined)
    throw new Error("use either Body or JSONBody; both cannot exists for WebMetric payload");
  if ((body || jsonBody !== undefined) && method !== "POST" && method !== "PUT")
    throw new Error("Body/JSONBody can only be used with POST or PUT WebMetric Method types");

  if (jsonBody === undefined) return { method, url, headers: headersOf(headers), body: body || undefined };
  return {
    method,
    url,
    headers: { ...headersOf(headers), "content-type": "application/json" },
    body: JSON.stringify(jsonBody),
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
