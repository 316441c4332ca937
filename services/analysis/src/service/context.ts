import type { Manager } from "@slipway/service";

/** What each of this service's controllers is built from: `cluster`, `scope`, `events`, `metrics`, `log`, `client`. */
export type AnalysisContext = Manager & {
  /** Where the Secrets of metric providers are. */
  readonly secretNamespace: string;
};
