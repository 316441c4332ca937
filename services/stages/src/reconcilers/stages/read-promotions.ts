import type { ClusterView, Reader } from "@slipway/cluster";
import { KARGO, keyOf, type LabelSelector, namespaceOf, Promotion, type Stage } from "@slipway/resources";
import { labelValue } from "../promotions/names.ts";
import { byStage } from "./indexes.ts";

const UNLABELLED: LabelSelector = { matchExpressions: [{ key: KARGO.stage, operator: "DoesNotExist" }] };

/**
 * A Stage's Promotions, without a live list of all the Project's. The API server can select them only by their label,
 * which admission sets. Before that, one that was written by hand has no label, or even another Stage's.
 */
export async function readPromotions(stage: Stage, reader: Reader, cache: ClusterView): Promise<Promotion[]> {
  const label = labelValue(stage.metadata.name);
  const query = { namespace: namespaceOf(stage), where: { index: byStage, values: [keyOf(stage.metadata)] } };
  const mislabelled = cache
    .peek(Promotion, query)
    .filter(({ metadata }) => (metadata.labels?.[KARGO.stage] ?? label) !== label);
  const unadmitted = await Promise.all([
    reader.list(Promotion, { ...query, selector: UNLABELLED }),
    ...mislabelled.map(async ({ metadata }) => (await reader.get(Promotion, metadata)) ?? []),
  ]);
  // Read second, so that one which is admitted meanwhile is not missed by both reads.
  const admitted = await reader.list(Promotion, {
    ...query,
    selector: { matchLabels: { [KARGO.stage]: label } },
  });
  return [...new Map([...unadmitted.flat(), ...admitted].map((each) => [each.metadata.name, each])).values()];
}
