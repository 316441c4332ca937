import { SendError } from "./send-error.ts";

/** Judged by the text alone. The address guard checks what a name resolves to. */
export function isLoopbackUrl({ hostname }: Pick<URL, "hostname">): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

function isLinkLocalUrl({ hostname }: URL): boolean {
  return /^(?:169\.254\.[\d.]+$|\[fe[89ab].:)/.test(hostname);
}

/**
 * Resolves a URL that the server at `from` gave, as in a redirect. It may not drop TLS, hold credentials, or lead from
 * elsewhere to a local address, even one that the operator lets manifests name.
 */
export function resolveLocation(location: string, from: URL): URL {
  const url = URL.parse(location, from.href);
  if (url === null) throw new SendError("referred to an address that cannot be parsed (Invalid URL)");
  if (!["https:", from.protocol].includes(url.protocol) || url.username || url.password)
    throw new SendError("referred to an address that is not a plain https:// URL");
  const isInward = isLoopbackUrl(url)
    ? !isLoopbackUrl(from)
    : isLinkLocalUrl(url) && url.hostname !== from.hostname;
  if (isInward) throw new SendError("referred to a local address");
  return url;
}
