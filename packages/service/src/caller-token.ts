import type { Call } from "./grpc/server.ts";

/** Carries the user's own token through the gateway, for the few methods that call the API server as that user. */
export const FORWARDED_TOKEN = "slipway-user-authorization";

/** The `Authorization` header of the user, and never the gateway's or an impersonator's. Absent for a client certificate. */
export function authorizationOf({ caller, metadata }: Call): string | undefined {
  if (caller.impersonator !== undefined) return undefined;
  return metadata.get(caller.isForwarded ? FORWARDED_TOKEN : "authorization");
}
