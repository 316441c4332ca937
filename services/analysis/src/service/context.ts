import type { Manager } from "@slipway/service";

/** What each of this service's reconcilers is built from. */
export type AnalysisContext = Manager & {
  /** Where the Secrets of metric providers are. */
  readonly secretNamespace: string;
};
