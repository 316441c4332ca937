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
import * as findings from "./findings.ts";
import { freightFor, newestOf } from "./newest.ts";
import { readSpec, type Sourcing } from "./spec.ts";

export interface Observed {
  readonly warehouse: Warehouse;
  /** Why its namespace is not a Project's. */
  readonly projectProblem: string | undefined;
  /** Of this generation: under way, failed, or found and not yet stored. */
  readonly discovery: Discovery | undefined;
  /** The Project's. Needed only once something is found. */
  readonly freight: readonly Freight[];
  /** Why the API server has just refused the Freight of this discovery. */
  readonly refusal?: string;
}

/** In this order: create the Freight, store the status, start discovering. */
export interface Plan {
  readonly create?: Draft<Freight> | undefined;
  readonly status: WarehouseStatus;
  readonly discover?: {
    readonly sourcing: Sourcing;
    readonly refresh: string | undefined;
    readonly before: DiscoveredArtifacts | undefined;
  };
  readonly wakeAt?: number;
}

export function plan(observed: Observed, now: number): Plan {
  const { warehouse, projectProblem, discovery } = observed;
  const { metadata, status = {} } = warehouse;
  const refresh = metadata.annotations?.[KARGO.refresh] || undefined;

  if (projectProblem !== undefined)
    return { status: concluded(warehouse, findings.refused("NotInProject", projectProblem), refresh, now) };
  const sourcing = readSpec(warehouse.spec);
  if ("problem" in sourcing)
    return { status: concluded(warehouse, findings.refused("InvalidSpec", sourcing.problem), refresh, now) };

  switch (discovery?.state) {
    case "running":
      return { status };
    case "found":
      return { ...harvest(observed, sourcing, discovery, now), wakeAt: now };
    case "failed": {
      const failed = concluded(
        warehouse,
        findings.discoveryFailed(discovery.message),
        discovery.refresh,
        now,
      );
      return now < discovery.retryAt && (refresh === undefined || refresh === discovery.refresh)
        ? { status: failed, wakeAt: discovery.retryAt }
        : { status: failed, discover: { sourcing, refresh, before: undefined } };
    }
    case undefined:
      return schedule(warehouse, sourcing, refresh, now);
  }
}

function schedule(warehouse: Warehouse, sourcing: Sourcing, refresh: string | undefined, now: number): Plan {
  const { metadata, status = {} } = warehouse;
  const reason = status.conditions?.find(({ type }) => type === "Ready")?.reason;
  if (status.observedGeneration !== metadata.generation || reason === "NotInProject") {
    const conditions = conditionsOf(findings.IN_PROGRESS, status.conditions, {
      generation: metadata.generation,
      now,
    });
    return { status: { ...status, conditions }, discover: { sourcing, refresh, before: undefined } };
  }

  // After a failure, the stored artifacts may be those of an older spec.
  const before = findings.isConclusive(reason) ? status.discoveredArtifacts : undefined;
  const dueAt = Date.parse(before?.discoveredAt ?? "") + sourcing.intervalMs;
  const isRefreshed = refresh === undefined || refresh === status.lastHandledRefresh;
  return isRefreshed && now < dueAt
    ? { status, wakeAt: dueAt }
    : { status, discover: { sourcing, refresh, before } };
}

function harvest(
  { warehouse, freight, refusal }: Observed,
  { isAutomatic, criteria }: Sourcing,
  { artifacts, refresh }: Discovery & { readonly state: "found" },
  now: number,
): Plan {
  const showing = (...shown: readonly Finding[]): WarehouseStatus => ({
    ...concluded(warehouse, shown, refresh, now),
    discoveredArtifacts: { ...artifacts, discoveredAt: timestamp(now) },
  });

  const missing = findings.nothingFound(artifacts);
  if (missing) return { status: showing(...missing) };
  if (!isAutomatic) return { status: showing(...findings.SUCCEEDED) };

  try {
    if (criteria !== undefined && !meetsCriteria(criteria, artifacts, now))
      return { status: showing(...findings.SUCCEEDED, findings.criteria(false)) };
  } catch (error) {
    return {
      status: showing(...findings.criteriaFailed(`spec.freightCreationCriteria: ${messageOf(error)}`)),
    };
  }

  const { name, draft } = freightFor(warehouse, newestOf(artifacts), freight, now);
  if (refusal !== undefined)
    return { status: showing(...findings.creationFailed(`Cannot create Freight ${name}: ${refusal}`)) };
  const created = findings.freightCreated(name, draft !== undefined);
  return {
    create: draft,
    status: { ...showing(...findings.SUCCEEDED, findings.criteria(true), created), lastFreightID: name },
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
