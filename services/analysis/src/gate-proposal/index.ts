// For `slipway init`: finds the metrics by which a Deployment's releases can be judged, and writes the template.
import type { GateProposal, GateRequest } from "@slipway/resources";
import { backtest } from "./backtest.ts";
import { choose } from "./choice.ts";
import {
  aboutBacktest,
  aboutMetrics,
  aboutTraffic,
  NO_ADDRESS,
  noRevisionLabel,
  nothingFound,
  notJudged,
} from "./notes.ts";
import { Prometheus } from "./prometheus.ts";
import { sizingFor } from "./sizing.ts";
import { survey } from "./survey.ts";
import { addressInCluster, templateSpec } from "./template.ts";

export async function proposeGate(request: GateRequest): Promise<GateProposal> {
  const prometheus = new Prometheus(request.prometheus);
  const address = addressInCluster(request);
  const { chosen: found, unjudged } = choose(await survey(request, prometheus)) ?? {};
  if (found === undefined) return { notes: nothingFound(request) };
  if (found.revision === undefined) return { notes: [noRevisionLabel(found)] };

  const sizing = sizingFor(found.traffic, request.share, request.durationMs);
  return {
    spec: templateSpec(found, found.revision, sizing, address),
    notes: [
      ...aboutMetrics(found, found.revision),
      ...(unjudged ? [notJudged(unjudged)] : []),
      aboutTraffic(found, sizing, request.share),
      ...aboutBacktest(await backtest(found, sizing, request.share, prometheus), sizing),
      ...(address === undefined ? [NO_ADDRESS] : []),
    ],
  };
}
