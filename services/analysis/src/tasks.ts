import type { Task } from "@slipway/workers/task";
import { findInvalidPatterns } from "./rollouts/validation/patterns.ts";
import { compareVersions } from "./runs/providers/judge/blocks.ts";
import { evaluateRange } from "./runs/providers/prometheus-range.ts";
import { cloudWatchReply, readNextToken } from "./runs/replies/cloud-watch.ts";
import { datadogReply } from "./runs/replies/datadog.ts";
import { graphiteReply } from "./runs/replies/graphite.ts";
import { grpcReply } from "./runs/replies/grpc.ts";
import { influxdbReply } from "./runs/replies/influxdb.ts";
import { newRelicReply } from "./runs/replies/new-relic.ts";
import { prometheusReply } from "./runs/replies/prometheus.ts";
import { webReply } from "./runs/replies/web.ts";
import { matchRules } from "./templates/rules.ts";

/** All that this service runs in its workers. Each worker loads these, so keep their imports light. */
export const TASKS: readonly Task[] = [
  cloudWatchReply,
  compareVersions,
  datadogReply,
  evaluateRange,
  findInvalidPatterns,
  graphiteReply,
  grpcReply,
  influxdbReply,
  matchRules,
  newRelicReply,
  prometheusReply,
  readNextToken,
  webReply,
];
