// The four ways to find Stages, and those to find their Promotions and runs.
import type { Index } from "@slipway/cluster";
import { type AnalysisRun, KARGO, keyOf, type Promotion, type Stage } from "@slipway/resources";
import { checkedApplications } from "./health.ts";
import { latestVerification } from "./observed.ts";

/** By the name of a Stage that feeds it. */
export const byUpstreamStage: Index<Stage> = ({ spec }) =>
  spec.requestedFreight.flatMap(({ sources }) => sources.stages ?? []);

/** By the name of a Warehouse that feeds it directly. */
export const byWarehouse: Index<Stage> = ({ spec }) =>
  spec.requestedFreight.filter(({ sources }) => sources.direct).map(({ origin }) => origin.name);

/** By the key of an Application that its health depends on. */
export const byApplication: Index<Stage> = ({ status }) =>
  checkedApplications(status?.lastPromotion).map(keyOf);

/** By the key of the run of its latest verification. */
export const byAnalysisRun: Index<Stage> = ({ status }) => {
  const run = latestVerification(status)?.analysisRun;
  return run ? [keyOf(run)] : [];
};

/** A Promotion, by the key of its Stage. */
export const byStage: Index<Promotion> = ({ metadata, spec }) => [keyOf({ ...metadata, name: spec.stage })];

/** A run, by its namespace and the value of its Stage label. */
export const byStageLabel: Index<AnalysisRun> = ({ metadata: { namespace, labels } }) => {
  const name = labels?.[KARGO.stage];
  return name === undefined ? [] : [keyOf({ namespace, name })];
};
