import type { Parts } from "@slipway/cli";
import { localCommands } from "@slipway/ibu/commands";
import manifest from "../package.json" with { type: "json" };

export const SERVICES = {
  gateway: () => import("@slipway/gateway"),
  analysis: () => import("@slipway/analysis"),
  traffic: () => import("@slipway/traffic"),
  stages: () => import("@slipway/stages"),
  ibu: () => import("@slipway/ibu"),
};

/** Every service, and the entry point's own commands. */
export function partsOf(name: string, commands: Parts["commands"]): Parts {
  return {
    name,
    loadDirect: async () => (await import("@slipway/analysis/direct")).direct,
    version: manifest.version,
    commands,
    ibuCommands: localCommands(),
    services: SERVICES,
  };
}
