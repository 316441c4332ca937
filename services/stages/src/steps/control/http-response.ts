import { Struct, toValue, types } from "@slipway/expr";
import type { HttpReply } from "@slipway/http";
import type { TemplateEnvironment } from "../../expressions/template.ts";
import { readYaml } from "../files/formats/yaml.ts";

export type Reply = Pick<HttpReply, "status" | "ok" | "headers" | "body">;

const SMALL_BODY_LENGTH = 1024;
/** Where an OAuth2 server puts the tokens that it grants. */
const TOKEN_FIELDS = ["access_token", "refresh_token", "id_token"];

/** Adds the variable `response`. `contentType` overrides what the server says. */
export function withResponse(
  base: TemplateEnvironment,
  reply: Reply,
  contentType: string | undefined,
): TemplateEnvironment {
  const headers = new Map(
    Object.entries(reply.headers).map(([name, value = []]) => [canonical(name), [value].flat()]),
  );
  const header = (name: string): string => headers.get(canonical(name))?.[0] ?? "";
  const body = toValue(parseBody(reply.body, contentType || header("content-type")));
  for (const field of TOKEN_FIELDS) {
    const token = body instanceof Map && body.get(field);
    if (typeof token === "string") base.secrets?.add(token);
  }
  const value = new Struct({ status: BigInt(reply.status), headers, body }, { methods: { header } });
  return { ...base, variables: { ...base.variables, response: { type: types.ANY, value } } };
}

/** With aliases, a few hundred bytes of YAML can stand for gigabytes. */
export function isCheapToRead({ headers, body }: Reply, contentType: string | undefined): boolean {
  return body.length <= SMALL_BODY_LENGTH && !/yaml/i.test(contentType || String(headers["content-type"]));
}

/** `Content-Type`, as Go spells it. */
function canonical(name: string): string {
  return name.toLowerCase().replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase());
}

function parseBody(raw: string, contentType: string): unknown {
  const body = raw.replace(/^\uFEFF/, "");
  const type = contentType.replace(/;.*/, "").trim().toLowerCase();
  if (body === "") return {};
  if (type === "text/plain") return body;

  const isYaml = /^(application|text)\/(x-)?yaml$/.test(type);
  try {
    return isYaml ? readYaml(body, { uniqueKeys: false }) : JSON.parse(body);
  } catch {
    // A parser's message would quote the body.
    if (isYaml || type === "application/json") throw new Error(`the response is not valid ${type}`);
    return {};
  }
}
