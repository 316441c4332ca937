import type { Domain } from "@slipway/runtime";

/** What each of this service's controllers is built from: `cluster`, `scope`, `events`, `metrics`, `log`, `client`. */
export type AnalysisContext = Domain & {
  /** Where the Secrets of metric providers are. */
  readonly secretNamespace: string;
};
