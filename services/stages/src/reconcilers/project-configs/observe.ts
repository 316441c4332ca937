import { type Kind, ProjectConfig, refOf } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { membershipError } from "../projects/membership.ts";
import { readPolicyErrors } from "../projects/read-policies.ts";
import { type Config, type ReceiverStatuses, receiverStatuses } from "./receivers.ts";

export interface Observed {
  readonly config: Config;
  /** Why a ProjectConfig's namespace is not a Project's. */
  readonly membershipError?: string;
  readonly policyErrors: readonly string[];
  /** Not read outside a Project. */
  readonly receivers?: ReceiverStatuses;
}

export async function observe(
  kind: Kind<Config>,
  { key, reader }: ObservePass<unknown>,
  context: StagesContext,
): Promise<Observed | undefined> {
  const { scope, settings } = context;
  const config = await reader.get(kind, refOf(key));
  const namespace = config?.metadata.namespace;
  if (config === undefined || !scope.handlesUnlabelledIn(namespace)) return undefined;
  const error = namespace && (await membershipError(namespace, reader));
  const policyErrors = isProjectConfig(config) ? await readPolicyErrors(config, context) : [];
  if (error) return { config, policyErrors, membershipError: error };
  return { config, policyErrors, receivers: await receiverStatuses(config, { cluster: reader, settings }) };
}

export function isProjectConfig(config: Config): config is ProjectConfig {
  return config.kind === ProjectConfig.kind;
}
