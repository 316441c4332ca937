import type { BenchSandbox, Figures } from "../sandbox.ts";

/** One team's load, in namespaces of its own. */
export interface Disturbance {
  /** In camel case, since it begins the names of its figures. */
  readonly name: string;
  /** Creates what the load needs, without starting it. */
  prepare(sandbox: BenchSandbox): Promise<Load>;
}

export interface Load {
  /** Resolves once the load has begun. It goes on, or repeats, until it is stopped. */
  start(): Promise<void>;
  /** Ends the load, and removes what it made. Throws if Slipway's result for it was wrong. */
  stop(): Promise<LoadReport>;
}

export interface LoadReport {
  /** Requests that were to be sent once, and arrived again. */
  readonly repeatedRequests?: number;
  readonly figures?: Figures;
}
