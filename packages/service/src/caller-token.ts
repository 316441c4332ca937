import type { Call } from "./grpc/server.ts";

/** Carries the user's own token past the front door, for the few methods that show it to the API server. */
export const FORWARDED_TOKEN = "slipway-user-authorization";

/** The `Authorization` header that the caller sent, and never the gateway's own. Absent for a client certificate. */
export function authorizationOf({ caller, metadata }: Call): string | undefined {
  return metadata.get(caller.isForwarded ? FORWARDED_TOKEN : "authorization");
}
