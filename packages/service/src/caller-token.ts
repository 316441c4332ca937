import type { Call } from "./grpc/server.ts";

/** Carries the user's own token through the gateway, for the few methods that call the API server as that user. */
export const FORWARDED_TOKEN = "slipway-user-authorization";

/** The `Authorization` header that the caller sent, and never the gateway's own. Absent for a client certificate. */
export function authorizationOf({ caller, metadata }: Call): string | undefined {
  return metadata.get(caller.isForwarded ? FORWARDED_TOKEN : "authorization");
}
