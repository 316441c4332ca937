import { type Kind, refOf } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { membershipError } from "../projects/membership.ts";
import { type Config, type ReceiverStatuses, receiverStatuses } from "./receivers.ts";

export interface Observed {
  readonly config: Config;
  /** Why a ProjectConfig's namespace is not a Project's. */
  readonly membershipError?: string;
  /** Not read outside a Project. */
  readonly receivers?: ReceiverStatuses;
}

export async function observe(
  kind: Kind<Config>,
  { key, reader }: ObservePass<unknown>,
  { scope, settings }: StagesContext,
): Promise<Observed | undefined> {
  const config = await reader.get(kind, refOf(key));
  const namespace = config?.metadata.namespace;
  if (config === undefined || !scope.handlesUnlabelledIn(namespace)) return undefined;
  const error = namespace && (await membershipError(namespace, reader));
  if (error) return { config, membershipError: error };
  return { config, receivers: await receiverStatuses(config, { cluster: reader, settings }) };
}
