import { type MergePatch, mergePatch } from "@slipway/kube";
import { KARGO, type ProjectConfig, replaceConditions } from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { conditionMessage } from "../../model/condition-message.ts";
import { validatePolicies } from "../projects/policy.ts";
import { isProjectConfig, type Observed } from "./observe.ts";
import type { Config } from "./receivers.ts";

export interface Effect extends BaseEffect {
  readonly status: MergePatch;
}

const CLUSTER_CONFIG_NAME = "cluster";
/** The receivers' Secrets are not watched. */
const RECHECK_RECEIVERS_MS = 300_000;
const RETRY_RECEIVERS_MS = 10_000;

export function plan(
  { config, membershipError, policyErrors, receivers }: Observed,
  now: number,
): Plan<Effect> {
  const { metadata, spec, status: stored } = config;
  const { generation: observedGeneration, annotations } = metadata;
  const specErrors = isProjectConfig(config)
    ? validateProjectConfig(config, policyErrors)
    : validateClusterConfig(config);
  const errors = [membershipError, ...specErrors, receivers?.error].flatMap((each) => each || []);
  const ready =
    errors.length > 0
      ? ({ status: "False", reason: "InvalidSpec", message: conditionMessage(errors.join("; ")) } as const)
      : ({ status: "True", reason: "Synced", message: readyMessage(config) } as const);
  const status = mergePatch(stored, {
    ...stored,
    conditions: replaceConditions(stored?.conditions, [{ type: "Ready", ...ready, observedGeneration }], now),
    observedGeneration,
    webhookReceivers: receivers?.statuses.length ? receivers.statuses : undefined,
    lastHandledRefresh: annotations?.[KARGO.refresh] ?? stored?.lastHandledRefresh,
  });
  const recheckAt = now + (receivers?.error ? RETRY_RECEIVERS_MS : RECHECK_RECEIVERS_MS);
  return {
    effects: status ? [{ status }] : [],
    wakeAt: spec?.webhookReceivers?.length ? recheckAt : undefined,
  };
}

export function validateProjectConfig(
  { metadata, spec }: ProjectConfig,
  policyErrors: readonly string[] = validatePolicies(spec?.promotionPolicies),
): string[] {
  return [...validateName(metadata.name, metadata.namespace), ...policyErrors];
}

export function validateClusterConfig({ metadata }: Config): string[] {
  return validateName(metadata.name, CLUSTER_CONFIG_NAME);
}

function validateName(name: string, wanted: string | undefined): string[] {
  return name === wanted ? [] : [`it has no effect unless it is named "${wanted}"`];
}

/** Names the fields that are stored and that Slipway does not act on. */
function readyMessage({ spec = {} }: Config): string {
  const unused = (["freightLinks", "stageLinks"] as const).filter((field) => spec[field]?.length);
  return unused.length === 0 ? "In effect" : `In effect, except for ${unused.join(" and ")}`;
}
