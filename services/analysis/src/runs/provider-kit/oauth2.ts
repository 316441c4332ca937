import { basicAuthorization } from "@slipway/http";
import type { StringMap, WebMetric } from "@slipway/resources";
import { z } from "zod";
import { checkedAddress } from "./address.ts";
import type { Send } from "./http.ts";
import { parseJson } from "./parse.ts";
import type { HttpReply } from "./reply.ts";

type OAuth2 = NonNullable<WebMetric["authentication"]>["oauth2"];

/** It is parsed on the main thread. */
const MAX_TOKEN_REPLY_KIB = 64;

const grant = z.object({ access_token: z.string().min(1) });
const errorReply = z.object({ error: z.string() });

/** The Authorization header from a client-credentials grant, or none when the metric names no token URL. */
export async function oauth2Headers(config: OAuth2, send: Send): Promise<StringMap> {
  if (!config?.tokenUrl) return {};
  const { tokenUrl, clientId, clientSecret, scopes = [] } = config;
  if (!clientId || !clientSecret) throw new Error("missing mandatory parameter in metric for OAuth2 setup");

  const requestToken = (headers: StringMap, fields: StringMap): Promise<HttpReply> =>
    send({
      method: "POST",
      url: checkedAddress("oauth2 tokenUrl", tokenUrl),
      headers: {
        ...headers,
        accept: "application/json",
        "content-type": "application/x-www-form-urlencoded",
      },
      body: new URLSearchParams({
        grant_type: "client_credentials",
        ...(scopes.length > 0 && { scope: scopes.join(" ") }),
        ...fields,
      }).toString(),
      refuseRedirects: true,
      // A refusal of the header is not final.
      toleratesPage: (status) => "authorization" in headers && status >= 400,
    });

  // RFC 6749 prefers the header, but some servers take only form fields.
  const authorization = basicAuthorization(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
  let reply = await requestToken({ authorization }, {});
  if (!reply.ok) reply = await requestToken({}, { client_id: clientId, client_secret: clientSecret });

  if (reply.ok && reply.bytes.length > MAX_TOKEN_REPLY_KIB * 1024)
    throw new Error(`the OAuth2 token reply is larger than ${MAX_TOKEN_REPLY_KIB} KiB`);
  const document = parseJson(reply.bytes.toString("utf8", 0, MAX_TOKEN_REPLY_KIB * 1024));
  if (!reply.ok) {
    const why = errorReply.safeParse(document).data?.error;
    throw new Error(`the OAuth2 token request was answered with ${reply.status}${why ? `: ${why}` : ""}`);
  }
  const token = grant.safeParse(document).data?.access_token;
  if (token === undefined) throw new Error("the OAuth2 token reply holds no access_token");
  return { authorization: `Bearer ${token}` };
}
