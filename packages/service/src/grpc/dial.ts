import { readFileSync } from "node:fs";
import type { ServiceDefinition } from "@grpc/grpc-js";
import { Connection } from "@slipway/api";
import type { ServiceName } from "@slipway/resources";
import { type Client, ClientError, Status } from "nice-grpc";
import { type callerSettings, type HostSettings, readSetting, type Settings } from "../config.ts";

export type Peer = Pick<Connection, "client">;

type CallerSettings = HostSettings &
  Settings<typeof callerSettings> & {
    readonly [Name in ServiceName as `${Name}Address`]?: string | undefined;
  };

/** A connection to another service, as this one. Without that service's address, every call says that it is off. */
export function dial(service: ServiceName, settings: CallerSettings, timeoutMs: number): Peer {
  const { plaintext, caFile, serviceTokenFile, [`${service}Address` as const]: address } = settings;
  if (address === undefined) return switchedOff(service);
  readSetting("--service-token-file", serviceTokenFile);
  return new Connection({
    address,
    plaintext,
    timeoutMs,
    ca: caFile === undefined ? undefined : readSetting("--ca-file", caFile),
    // The file is in memory. An asynchronous read would take four turns of a busy event loop, with an abort waiting.
    token: async () => readFileSync(serviceTokenFile, "utf8").trim(),
  });
}

function switchedOff(service: ServiceName): Peer {
  const details = `this needs Slipway's ${service} service, which is switched off`;
  return {
    client<Service extends ServiceDefinition>(definition: Service) {
      const methods = Object.entries(definition).map(([name, { path }]) => [
        name,
        () => Promise.reject(new ClientError(path, Status.FAILED_PRECONDITION, details)),
      ]);
      return Object.fromEntries(methods) as Client<Service>;
    },
  };
}
