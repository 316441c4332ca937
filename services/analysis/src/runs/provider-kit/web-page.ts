import type { HttpReply } from "@slipway/http";

const SNIFFED_BYTES = 512;
const LOGIN = "a login page: check the address and the credentials";
const REFUSED = [401, 403, 407];

/**
 * What to tell a user whose request was answered as a browser's would be, which is what an authenticating proxy does.
 * Neither the page nor its address is quoted, since both can hold tokens.
 */
export function webPageError({ status, ok, headers, bytes, isRedirected }: HttpReply): string | undefined {
  if (status >= 300 && status < 400 && headers["location"] !== undefined)
    return `the server answered ${status} with a redirect, which this request does not follow, probably to ${LOGIN}`;

  const start = bytes.toString("utf8", 0, SNIFFED_BYTES).trimStart();
  // Some servers label their JSON as HTML.
  const isHtml = /html/i.test(String(headers["content-type"]))
    ? !/^([[{]|$)/.test(start)
    : /^<(!doctype html|html|head|body)\b/i.test(start);
  if (!isHtml || !(ok || isRedirected || REFUSED.includes(status))) return undefined;
  return `the server ${isRedirected ? "redirected to" : `answered ${status} with`} an HTML page, probably ${LOGIN}`;
}
