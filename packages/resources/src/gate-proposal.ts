// What `slipway init` asks of the analysis service's code, which it runs on the user's machine.
import type { AnalysisTemplate } from "./argo/kinds.ts";
import type { StringMap } from "./object.ts";

export interface GateRequest {
  /** Where this machine reaches Prometheus. It may hold credentials. */
  readonly prometheus: string;
  /** Where the analysis service reaches it, if that differs. */
  readonly prometheusInCluster?: string | undefined;
  readonly namespace: string;
  /** Of the Deployment, and so of the Rollout. */
  readonly name: string;
  readonly matchLabels: StringMap;
  /** The smallest share of the requests at which the canary is judged, from 0 to 1. */
  readonly share: number;
  readonly durationMs?: number | undefined;
}

export interface GateProposal {
  /** Absent if no metric is usable. Its args are `namespace`, and the pod hashes `canary` and `stable`. */
  readonly spec?: AnalysisTemplate["spec"];
  /** Sentences for the user. */
  readonly notes: readonly string[];
}

export type ProposeGate = (request: GateRequest) => Promise<GateProposal>;
