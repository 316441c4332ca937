import { isLoopbackUrl } from "@slipway/http/redirect";
import { splitImageName } from "../../model/repository-urls.ts";
import { TerminalError } from "../../model/terminal-error.ts";

export interface Repository {
  /** The scheme, host and port of its registry. */
  readonly origin: string;
  readonly path: string;
}

const PATH = /^[a-z\d][a-z\d._-]*(?:\/[a-z\d][a-z\d._-]*)*$/;

/** Where a name such as `nginx` or `ghcr.io/acme/web` is served. Throws a TerminalError if it is not one. */
export function parseRepository(name: string): Repository {
  const { host, path = "" } = splitImageName(name) ?? {};
  const url = URL.parse(`https://${host ?? "index.docker.io"}`);
  if (url === null || !PATH.test(path))
    throw new TerminalError("must be [HOST/]PATH in lower case, with no scheme, tag or digest");
  if (host === undefined) return { origin: url.origin, path: path.includes("/") ? path : `library/${path}` };
  return { origin: isLoopbackUrl(url) ? new URL(`http://${host}`).origin : url.origin, path };
}
