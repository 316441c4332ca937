import { TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import { SHIPPER } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import type { Manager } from "@slipway/service";
import { targetsApi } from "./api/index.ts";
import { targetsController } from "./wake.ts";
import { Links, type LinksOptions } from "./remote-clusters.ts";

export interface Targets {
  readonly controller: Controller;
  /** Keeps the clusters' caches filled. Every replica does, so that any can answer a query. */
  readonly follow: () => Promise<void>;
}

export function serveTargets(manager: Manager, options: LinksOptions): Targets {
  const { cluster: home, grpc, scopes, signal } = manager;
  const links = new Links(manager, options);
  const events: Manager["events"] = {
    // Shipper's name, so that whatever selects its Events finds ours.
    record: (object, notice) => manager.events.record(object, { ...notice, source: "traffic-controller" }),
  };
  const scope = scopes.find(({ replaces }) => replaces === SHIPPER);
  if (scope === undefined) throw new Error("the service must replace Shipper");
  const context = { home, links, events, scope };
  grpc.add(TrafficTargetServiceService, targetsApi(context, manager));
  return { controller: targetsController(context), follow: () => links.run(signal) };
}
