import type { RunServiceService } from "@slipway/api/analysis-runs";
import type { EventRecorder, KubeClient } from "@slipway/kube";
import type { ImageBasedUpgrade } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import type { Client } from "nice-grpc";
import type { Host } from "../host/host.ts";
import type { HostState } from "../host/state.ts";
import type { Report } from "../upgrades/report.ts";
import type { JobSettings } from "./job-manifests.ts";

/** Safe to repeat from any point. A `TerminalError` fails the stage, and any other error is retried. */
export type StageHandler = (context: StageContext) => Promise<Report>;

/** What a handler is given for one pass. */
export interface StageContext extends HostState, Pick<Pass, "log" | "signal"> {
  /** As it was when the handler was called. */
  readonly object: ImageBasedUpgrade;
  readonly afterPivot: boolean;
  /** Writes the status at once, and returns the stored object. It throws a conflict if the object has changed. */
  readonly report: (report: Report) => Promise<ImageBasedUpgrade>;
  /** Undefined removes an annotation. */
  readonly annotate: (annotations: Readonly<Record<string, string | undefined>>) => Promise<void>;
}

export interface StagePorts {
  readonly client: KubeClient;
  readonly host: Host;
  readonly runs: Client<RunServiceService>;
  readonly events: Pick<EventRecorder, "record">;
  /** The service's own, which holds Prep's Jobs, the pull Secret and the verification. */
  readonly namespace: string;
  readonly jobs: JobSettings;
  /** The reboots that this process has requested. A host that is shutting down may reject a second request. */
  readonly requestedReboots: Set<"upgrade" | "rollback">;
}
