import type { Manager } from "@slipway/service";
import type { Workers } from "@slipway/workers";
import type { Backlog } from "../runs/backlog.ts";

/** What each of this service's reconcilers is built from. */
export type AnalysisContext = Manager & {
  /** Where the Secrets of metric providers are. */
  readonly secretNamespace: string;
  readonly workers: Workers;
  readonly backlog: Pick<Backlog, "isBehind">;
};
