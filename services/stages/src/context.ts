import type { Manager, Peer } from "@slipway/service";
import type { Workers } from "@slipway/workers";
import type { FreightOrder } from "./reconcilers/freight/order.ts";
import type { StagesSettings } from "./settings.ts";

/** What each of this service's controllers is built from. */
export interface StagesContext extends Manager {
  readonly settings: StagesSettings;
  readonly analysis: Peer;
  readonly freightOrder: FreightOrder;
  readonly workers: Workers;
}
