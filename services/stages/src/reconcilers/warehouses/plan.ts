import { type MergePatch, mergePatch } from "@slipway/kube";
import {
  type DiscoveredArtifacts,
  type Draft,
  type Freight,
  findCondition,
  KARGO,
  replaceConditions,
  timestamp,
  type Warehouse,
  type WarehouseStatus,
} from "@slipway/resources";
import type { Effect as BaseEffect, Plan } from "@slipway/runtime";
import { RETRY_AFTER_LIMIT_MS } from "../../model/offload-once.ts";
import type { Discovery } from "./discoveries.ts";
import * as conditions from "./conditions.ts";
import { freightFor, newestOf } from "./newest.ts";
import type { Observed } from "./observe.ts";
import type { ParsedSpec } from "./spec.ts";

export type Effect = BaseEffect &
  (
    | { readonly kind: "createFreight"; readonly draft: Draft<Freight> }
    | { readonly kind: "patchStatus"; readonly patch: MergePatch }
    | { readonly kind: "forgetDiscovery" }
    | {
        readonly kind: "discover";
        readonly spec: ParsedSpec;
        readonly refresh: string | undefined;
        /** The last discovery's artifacts, if this one may build on them. */
        readonly before: DiscoveredArtifacts | undefined;
      }
  );

const FORGET_DISCOVERY: Effect = { kind: "forgetDiscovery", writes: false };

export function plan(observed: Observed, now: number): Plan<Effect> {
  const { warehouse, spec, membershipError, discovery } = observed;
  const refresh = warehouse.metadata.annotations?.[KARGO.refresh] || undefined;
  const invalid = (reason: "InvalidSpec" | "NotInProject", message: string): Plan<Effect> => ({
    effects: [
      ...patchStatus(warehouse, handled(warehouse, conditions.invalid(reason, message), refresh, now)),
      ...(discovery?.state === "found" ? [FORGET_DISCOVERY] : []),
    ],
  });

  if (membershipError !== undefined) return invalid("NotInProject", membershipError);
  if ("error" in spec)
    return {
      ...invalid("InvalidSpec", spec.error),
      wakeAt: spec.isOverLimit ? now + RETRY_AFTER_LIMIT_MS : undefined,
    };

  switch (discovery?.state) {
    case "running":
      return { effects: [] };
    case "found":
      return planFound(observed, spec, discovery, now);
    case "failed": {
      const failed = conditions.discoveryFailed(discovery.message);
      const effects = patchStatus(warehouse, handled(warehouse, failed, discovery.refresh, now));
      return now < discovery.retryAt && (refresh === undefined || refresh === discovery.refresh)
        ? { effects, wakeAt: discovery.retryAt }
        : { effects: [...effects, discover(spec, refresh)] };
    }
    case undefined:
      return schedule(warehouse, spec, refresh, now);
  }
}

function schedule(
  warehouse: Warehouse,
  spec: ParsedSpec,
  refresh: string | undefined,
  now: number,
): Plan<Effect> {
  const { metadata, status = {} } = warehouse;
  const reason = findCondition(status.conditions, "Ready")?.reason;
  if (
    status.observedGeneration !== metadata.generation ||
    reason === "NotInProject" ||
    reason === "InvalidSpec"
  ) {
    const inProgress = withConditions(warehouse, conditions.IN_PROGRESS, now);
    return { effects: [...patchStatus(warehouse, inProgress), discover(spec, refresh)] };
  }

  // After a failure, the stored artifacts may be those of an older spec.
  const before = conditions.isConclusive(reason) ? status.discoveredArtifacts : undefined;
  const dueAt = Date.parse(before?.discoveredAt ?? "") + spec.intervalMs;
  const isRefreshed = refresh === undefined || refresh === status.lastHandledRefresh;
  return isRefreshed && now < dueAt
    ? { effects: [], wakeAt: dueAt }
    : { effects: [discover(spec, refresh, before)] };
}

function planFound(
  observed: Observed,
  { isAutomatic }: ParsedSpec,
  { artifacts, ties: [tie] = [], verdict = true, refresh }: Discovery & { readonly state: "found" },
  now: number,
): Plan<Effect> {
  const { warehouse, rejection } = observed;
  function store(wanted: readonly conditions.Condition[], more: WarehouseStatus = {}): Plan<Effect> {
    const discoveredArtifacts = { ...artifacts, discoveredAt: timestamp(now) };
    const status = { ...handled(warehouse, wanted, refresh, now), discoveredArtifacts, ...more };
    return { effects: [...patchStatus(warehouse, status), FORGET_DISCOVERY], wakeAt: now };
  }

  const missing = conditions.nothingFound(artifacts);
  if (missing) return store(missing);
  if (tie) return store(conditions.tied(tie));
  if (!isAutomatic) return store(conditions.SUCCEEDED);

  if (verdict === false) return store([...conditions.SUCCEEDED, conditions.criteria(false)]);
  if (verdict !== true)
    return store(conditions.criteriaFailed(`spec.freightCreationCriteria: ${verdict.error}`));

  const { name, draft } = freightFor(observed, newestOf(artifacts), now);
  if (rejection !== undefined)
    return store(conditions.creationFailed(`Cannot create Freight ${name}: ${rejection}`));
  const created = conditions.freightCreated(name, draft !== undefined);
  const stored = store([...conditions.SUCCEEDED, conditions.criteria(true), created], {
    lastFreightID: name,
  });
  if (draft === undefined) return stored;
  // A create has no precondition on the Warehouse, whose spec may have changed since the discovery.
  return { ...stored, effects: [{ kind: "createFreight", draft }, ...stored.effects], irreversible: true };
}

function discover(spec: ParsedSpec, refresh: string | undefined, before?: DiscoveredArtifacts): Effect {
  return { kind: "discover", spec, refresh, before, writes: false };
}

function patchStatus(warehouse: Warehouse, status: WarehouseStatus): Effect[] {
  const patch = mergePatch(warehouse.status, status);
  return patch ? [{ kind: "patchStatus", patch }] : [];
}

/** The status once this generation and this refresh request have been handled. */
function handled(
  warehouse: Warehouse,
  wanted: readonly conditions.Condition[],
  refresh: string | undefined,
  now: number,
): WarehouseStatus {
  const { generation } = warehouse.metadata;
  return {
    ...withConditions(warehouse, wanted, now),
    ...(generation !== undefined && { observedGeneration: generation }),
    ...(refresh !== undefined && { lastHandledRefresh: refresh }),
  };
}

function withConditions(
  { metadata, status }: Warehouse,
  wanted: readonly conditions.Condition[],
  now: number,
): WarehouseStatus {
  const current = wanted.map((each) => ({ ...each, observedGeneration: metadata.generation }));
  return { ...status, conditions: replaceConditions(status?.conditions, current, now) };
}
