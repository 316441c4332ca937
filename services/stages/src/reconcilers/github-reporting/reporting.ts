import { type Application, type ApplicationHealth, controllerOf } from "@slipway/resources";
import type { Manager } from "@slipway/service";
import type { Clock } from "./clock.ts";
import type { ReportingConfig } from "./config.ts";

/** What the observer and the courier are built from. */
export interface Reporting extends Pick<Manager, "cluster" | "client" | "events" | "scope"> {
  readonly config: ReportingConfig;
  readonly clock: Clock;
  readonly firstStart: () => Promise<number>;
}

/** False for what an earlier Application of the same name has left behind. */
export function isRecordOf(record: ApplicationHealth, { metadata }: Application): boolean {
  return (controllerOf(record)?.uid ?? metadata.uid) === metadata.uid;
}
