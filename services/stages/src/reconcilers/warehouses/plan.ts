import { messageOf } from "@slipway/async";
import {
  type DiscoveredArtifacts,
  type Draft,
  type Freight,
  KARGO,
  timestamp,
  type Warehouse,
  type WarehouseStatus,
} from "@slipway/resources";
import { conditionsOf, type Finding } from "../../model/conditions.ts";
import { meetsCriteria } from "./criteria.ts";
import type { Discovery } from "./discoveries.ts";
import * as conditions from "./conditions.ts";
import { freightFor, newestOf } from "./newest.ts";
import { parseSpec, type ParsedSpec } from "./spec.ts";

export interface Observed {
  readonly warehouse: Warehouse;
  /** Why its namespace is not a Project's. */
  readonly membershipError: string | undefined;
  /** Of this generation: under way, failed, or found and not yet stored. */
  readonly discovery: Discovery | undefined;
  /** The Project's. Needed only once something is found. */
  readonly freight: readonly Freight[];
  /** Why the API server has just invalid the Freight of this discovery. */
  readonly refusal?: string;
}

/** In this order: create the Freight, store the status, start discovering. */
export interface Plan {
  readonly create?: Draft<Freight> | undefined;
  readonly status: WarehouseStatus;
  readonly discover?: {
    readonly parsed: ParsedSpec;
    readonly refresh: string | undefined;
    readonly before: DiscoveredArtifacts | undefined;
  };
  readonly wakeAt?: number;
}

export function plan(observed: Observed, now: number): Plan {
  const { warehouse, membershipError, discovery } = observed;
  const { metadata, status = {} } = warehouse;
  const refresh = metadata.annotations?.[KARGO.refresh] || undefined;

  if (membershipError !== undefined)
    return {
      status: concluded(warehouse, conditions.invalid("NotInProject", membershipError), refresh, now),
    };
  const parsed = parseSpec(warehouse.spec);
  if ("error" in parsed)
    return { status: concluded(warehouse, conditions.invalid("InvalidSpec", parsed.error), refresh, now) };

  switch (discovery?.state) {
    case "running":
      return { status };
    case "found":
      return { ...planFound(observed, parsed, discovery, now), wakeAt: now };
    case "failed": {
      const failed = concluded(
        warehouse,
        conditions.discoveryFailed(discovery.message),
        discovery.refresh,
        now,
      );
      return now < discovery.retryAt && (refresh === undefined || refresh === discovery.refresh)
        ? { status: failed, wakeAt: discovery.retryAt }
        : { status: failed, discover: { parsed, refresh, before: undefined } };
    }
    case undefined:
      return schedule(warehouse, parsed, refresh, now);
  }
}

function schedule(warehouse: Warehouse, parsed: ParsedSpec, refresh: string | undefined, now: number): Plan {
  const { metadata, status = {} } = warehouse;
  const reason = status.conditions?.find(({ type }) => type === "Ready")?.reason;
  if (status.observedGeneration !== metadata.generation || reason === "NotInProject") {
    const wanted = conditionsOf(conditions.IN_PROGRESS, status.conditions, {
      generation: metadata.generation,
      now,
    });
    return { status: { ...status, conditions: wanted }, discover: { parsed, refresh, before: undefined } };
  }

  // After a failure, the stored artifacts may be those of an older spec.
  const before = conditions.isConclusive(reason) ? status.discoveredArtifacts : undefined;
  const dueAt = Date.parse(before?.discoveredAt ?? "") + parsed.intervalMs;
  const isRefreshed = refresh === undefined || refresh === status.lastHandledRefresh;
  return isRefreshed && now < dueAt
    ? { status, wakeAt: dueAt }
    : { status, discover: { parsed, refresh, before } };
}

function planFound(
  { warehouse, freight, refusal }: Observed,
  { isAutomatic, criteria }: ParsedSpec,
  { artifacts, refresh }: Discovery & { readonly state: "found" },
  now: number,
): Plan {
  const showing = (...shown: readonly Finding[]): WarehouseStatus => ({
    ...concluded(warehouse, shown, refresh, now),
    discoveredArtifacts: { ...artifacts, discoveredAt: timestamp(now) },
  });

  const missing = conditions.nothingFound(artifacts);
  if (missing) return { status: showing(...missing) };
  if (!isAutomatic) return { status: showing(...conditions.SUCCEEDED) };

  try {
    if (criteria !== undefined && !meetsCriteria(criteria, artifacts, now))
      return { status: showing(...conditions.SUCCEEDED, conditions.criteria(false)) };
  } catch (error) {
    return {
      status: showing(...conditions.criteriaFailed(`spec.freightCreationCriteria: ${messageOf(error)}`)),
    };
  }

  const { name, draft } = freightFor(warehouse, newestOf(artifacts), freight, now);
  if (refusal !== undefined)
    return { status: showing(...conditions.creationFailed(`Cannot create Freight ${name}: ${refusal}`)) };
  const created = conditions.freightCreated(name, draft !== undefined);
  return {
    create: draft,
    status: { ...showing(...conditions.SUCCEEDED, conditions.criteria(true), created), lastFreightID: name },
  };
}

/** The status once this generation and this refresh have had their answer. */
function concluded(
  { metadata: { generation }, status }: Warehouse,
  shown: readonly Finding[],
  refresh: string | undefined,
  now: number,
): WarehouseStatus {
  return {
    ...status,
    conditions: conditionsOf(shown, status?.conditions, { generation, now }),
    ...(generation !== undefined && { observedGeneration: generation }),
    ...(refresh !== undefined && { lastHandledRefresh: refresh }),
  };
}
