// grpc-js describes a failed connection in terms of its own parts, such as its load balancer. Users see these messages.
import { ClientError, type ClientMiddleware } from "nice-grpc";

const NOT_CONNECTED = /^(?:\w+: )?No connection established/;
const CAUSES: readonly (readonly [pattern: RegExp, cause: string])[] = [
  [/ECONNREFUSED/, "the connection was refused"],
  [/ETIMEDOUT/, "the connection timed out"],
  [/E(?:HOST|NET)UNREACH/, "there is no route to it"],
  [/wrong version number|packet length too long/, "it does not speak TLS"],
  [/Protocol error/, "it does not speak gRPC, or it needs TLS"],
  [
    /ECONNRESET|EPIPE|socket disconnected|^(?:null|undefined|Failed to connect)?$/,
    "the connection was closed",
  ],
];
const BROKEN =
  /^(?:Connection dropped|Call cancelled|Stream refused|Received RST_STREAM|Write (?:error|failed)|(?:read|write) E)/;

/** Leaves a server's own message as it is. */
export function inPlainWords(details: string): string {
  if (/^(?:Name resolution failed|Failed to parse DNS address)/.test(details))
    return "its address cannot be resolved";
  if (BROKEN.test(details)) return "the connection was lost";
  const status = /^Received HTTP status code (\d+)/.exec(details)?.[1];
  if (status) return `a proxy or another server answered with HTTP status ${status}`;
  if (!NOT_CONNECTED.test(details)) return details;

  const last = (details.split("Last error:").slice(1).at(-1) ?? "")
    .replace(/\s*Resolution note:.*$/s, "")
    .replace(/(?: \(\d{4}-[\dT:.-]+Z\))?[.\s]*$/, "")
    .replace(/^\s*(?:Error(?: \[\w+\])?: )?/, "")
    // Node's advice is for whoever starts Node.
    .replace(/; if the root CA is installed locally.*/s, "");
  return CAUSES.find(([pattern]) => pattern.test(last))?.[1] ?? last;
}

export function plainErrors(): ClientMiddleware {
  return async function* (call, options) {
    try {
      return yield* call.next(call.request, options);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      throw new ClientError(error.path, error.code, inPlainWords(error.details));
    }
  };
}
