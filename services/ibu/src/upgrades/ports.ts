import type { IbuStage } from "@slipway/resources";
import type { Host } from "../host/host.ts";
import type { StageHandler } from "../stages/handler.ts";
import type { UpgradeClient } from "./client.ts";
import type { HostFacts } from "./facts.ts";
import type { UpgradeStore } from "./store.ts";

export interface UpgradePorts {
  readonly upgrades: UpgradeClient;
  readonly store: UpgradeStore;
  readonly host: Host;
  readonly facts: HostFacts;
  readonly handlers: Readonly<Record<IbuStage, StageHandler>>;
}
