import type { HttpRequest } from "@slipway/http";
import { z } from "zod";
import { duration } from "../duration.ts";

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

// No message here quotes a value, which may be a secret. One from a Secret often ends in a newline.
const address = z
  .string()
  .trim()
  .refine((text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ""), "must be an http or https URL");

const header = z.strictObject({
  name: z.string().regex(TOKEN, "is not a header's name"),
  value: z
    .string()
    .trim()
    .regex(/^[\t\P{Cc}]*$/u, "must hold no line break or other control character"),
});

/** The fields that `http` and `http-download` share. */
export const requestConfig = z.strictObject({
  url: address,
  headers: z.array(header).max(1000).default([]),
  queryParams: z
    .array(z.strictObject({ name: z.string().min(1), value: z.string() }))
    .max(1000)
    .default([]),
  insecureSkipTLSVerify: z.boolean().default(false),
});

export const httpConfig = requestConfig
  .extend({
    method: z.string().regex(TOKEN, "is not an HTTP method").toUpperCase().default("GET"),
    body: z.string().optional(),
    bodyFromFile: z.string().optional(),
    timeout: duration.prefault("10s"),
    pollInterval: duration.prefault("30s"),
    proxy: z.literal("").or(address).optional(),
    responseContentType: z.string().optional(),
    successExpression: z.string().optional(),
    failureExpression: z.string().optional(),
    errorExpression: z.string().optional(),
    outputs: z
      .array(z.strictObject({ name: z.string().min(1), fromExpression: z.string().min(1) }))
      .default([]),
  })
  .refine(({ body, bodyFromFile }) => !body || !bodyFromFile, "may have only one of body and bodyFromFile");
export type HttpConfig = z.infer<typeof httpConfig>;

export function requestOf(config: z.infer<typeof requestConfig>): Pick<HttpRequest, "url" | "headers"> {
  const url = new URL(config.url);
  for (const { name, value } of config.queryParams) url.searchParams.append(name, value);
  if (config.queryParams.length > 0) {
    // Sorted and escaped as Go does it, since a signature may cover the query.
    url.searchParams.sort();
    url.search = url.search.replaceAll("*", "%2A").replaceAll("%7E", "~");
  }

  const headers = new Map<string, string | string[]>();
  for (const { name, value } of config.headers) {
    const earlier = headers.get(name.toLowerCase());
    // Node sends a header's characters as single bytes.
    const bytes = Buffer.from(value).toString("latin1");
    headers.set(name.toLowerCase(), earlier === undefined ? bytes : [earlier, bytes].flat());
  }
  return { url: url.href, headers: Object.fromEntries(headers) };
}
