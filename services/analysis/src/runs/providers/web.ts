import { compileJsonPath } from "@slipway/expr";
import type { HttpRequest } from "@slipway/http";
import type { WebMetric } from "@slipway/resources";
import { usesArg } from "../../templates/args.ts";
import { checkedAddress, lintAddress } from "../provider-kit/address.ts";
import { emptyJsonResults } from "../provider-kit/empty-results.ts";
import { headersOf } from "../provider-kit/http.ts";
import { lintExpression } from "../provider-kit/lint.ts";
import { oauth2Headers } from "../provider-kit/oauth2.ts";
import type { MeasureRequest, Provider } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { webReply } from "../replies/web.ts";

const DEFAULT_TIMEOUT_SECONDS = 10;

export const web: Provider<WebMetric> = {
  key: "web",
  measure,
  *lint({ url, jsonPath, authentication }, at) {
    yield* lintAddress(at("url"), url);
    yield* lintAddress(at("authentication", "oauth2", "tokenUrl"), authentication?.oauth2?.tokenUrl);
    if (jsonPath && !usesArg(jsonPath))
      yield* lintExpression(at("jsonPath"), () => compileJsonPath(jsonPath));
  },
  emptyResults: emptyJsonResults,
  conditionsAreOptional: true,
};

async function measure(config: WebMetric, { exchange, evaluate }: MeasureRequest): Promise<MeasureResponse> {
  const { jsonPath, timeoutSeconds = 0, insecure = false, authentication } = config;
  const request = requestOf(config);
  // A faulty path is reported before anything is sent.
  if (jsonPath) compileJsonPath(jsonPath);

  const reply = await exchange(
    { timeoutSeconds: timeoutSeconds > 0 ? timeoutSeconds : DEFAULT_TIMEOUT_SECONDS, insecure },
    async (send) => {
      const credentials = await oauth2Headers(authentication?.oauth2, send);
      return send({ ...request, headers: { ...request.headers, ...credentials }, toleratesPage: () => true });
    },
  );
  return evaluate(webReply, { ...reply, jsonPath });
}

function requestOf({ url, method: given, headers, body, jsonBody }: WebMetric): HttpRequest {
  const method = given || "GET";
  checkedAddress("web url", url);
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
