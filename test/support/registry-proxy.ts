import { type IncomingMessage, request as forward, type ServerResponse } from "node:http";
import { serveHttp } from "./http.ts";

/** Ends the response to keep the request from the registry. */
type Intercept = (request: IncomingMessage, response: ServerResponse) => unknown;

/** An HTTP proxy in front of a registry. Set `intercept` to make the registry misbehave. */
export async function registryProxy(registryHost: string) {
  const proxy = { host: "", requests: [] as string[], intercept: undefined as Intercept | undefined };

  async function handle(request: IncomingMessage, response: ServerResponse) {
    proxy.requests.push(`${request.method} ${request.url}`);
    await proxy.intercept?.(request, response);
    if (response.writableEnded || response.destroyed) return;
    const { method, headers } = request;
    const onward = forward(`http://${registryHost}${request.url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward).on("error", () => response.destroy());
  }

  // A Warehouse in the shared sandbox goes on asking after its test has closed the registry.
  const { url } = await serveHttp(
    (request, response) => void handle(request, response).catch(() => response.destroy()),
  );
  proxy.host = new URL(url).host;
  return proxy;
}

/** Serves an open registry's tags in pages, as Docker Hub and ECR do. Distribution 2 sends them all at once. */
export function inPages(registryHost: string, size: number): Intercept {
  return async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://registry");
    if (!pathname.endsWith("/tags/list")) return;
    const { tags } = (await (await fetch(`http://${registryHost}${pathname}`)).json()) as { tags: string[] };
    const rest = tags.toSorted().filter((tag) => tag > (searchParams.get("last") ?? ""));
    if (rest.length > size) response.setHeader("link", `<${pathname}?last=${rest[size - 1]}>; rel="next"`);
    response.end(JSON.stringify({ tags: rest.slice(0, size) }));
  };
}
