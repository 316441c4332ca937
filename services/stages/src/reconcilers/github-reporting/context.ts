import type { Manager } from "@slipway/service";
import type { ReportingConfig } from "./config.ts";
import type { FirstStart } from "./first-start.ts";

export interface ReportingContext extends Pick<Manager, "cluster" | "client" | "events" | "scope"> {
  readonly config: ReportingConfig;
  readonly firstStart: FirstStart;
  readonly sleep: (ms: number, signal: AbortSignal) => Promise<void>;
}
