import type { Rollout } from "@slipway/resources";
import type { WantedRoute } from "./observed.ts";

interface LastRoute {
  /** As JSON. */
  readonly wanted: string;
  /** Of the route's objects, as `traffic` reported them. */
  readonly versions: readonly string[];
  /** A resourceVersion of the Rollout that this replica has written since that report. */
  readonly followedBy?: string;
}

/** What a call to `traffic` says about the calls before it. */
export interface Continuity {
  readonly checkLive: boolean;
  readonly earlierVersions: readonly string[];
}

const UNKNOWN: LastRoute = { wanted: "", versions: [] };

/** The route last applied for each Rollout that is being updated. */
export class LastRoutes {
  readonly #routes = new Map<string, LastRoute>();

  /** The `traffic` replica's cache may be stale, so a changed route is checked against the API server. */
  beforeCall(key: string, wanted: WantedRoute, rollout: Rollout): Continuity {
    const last = this.#routes.get(key);
    const checkLive = last === undefined ? isUpdating(rollout) : last.wanted !== JSON.stringify(wanted);
    if (checkLive) this.#routes.set(key, UNKNOWN);
    const isJustWritten = last?.followedBy === rollout.metadata.resourceVersion;
    return { checkLive, earlierVersions: isJustWritten ? last.versions : [] };
  }

  afterCall(key: string, wanted: WantedRoute, rollout: Rollout, versions: readonly string[]): void {
    if (isUpdating(rollout)) this.#routes.set(key, { wanted: JSON.stringify(wanted), versions });
    else this.#routes.delete(key);
  }

  /** The write shows that this version was the latest at a time after the last report, as a live read would. */
  afterWrite(key: string, { metadata }: Rollout): void {
    const last = this.#routes.get(key);
    if (last !== undefined) this.#routes.set(key, { ...last, followedBy: metadata.resourceVersion });
  }

  forget(key: string): void {
    this.#routes.delete(key);
  }
}

function isUpdating({ status }: Rollout): boolean {
  return status?.stableRS !== status?.currentPodHash;
}
