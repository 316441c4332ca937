import type { KubeObject } from "@slipway/resources";
import type { Call } from "@slipway/service";
import type { StagesContext } from "../context.ts";

export function actorOf({ caller }: Call): string {
  return caller.user.username;
}

/** The API server's audit log names this service, so the user is logged here. */
export function audit(
  { log, history }: StagesContext,
  call: Call,
  object: KubeObject,
  message: string,
): void {
  const { namespace, name } = object.metadata;
  log.info({ user: actorOf(call), kind: object.kind, namespace, name }, message);
  history.request(object, actorOf(call), message);
}
