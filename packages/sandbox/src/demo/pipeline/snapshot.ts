import type { KubeClient } from "@slipway/kube";
import {
  AnalysisRun,
  Freight,
  isPodActive,
  isPodReady,
  KARGO,
  Pod,
  Promotion,
  Stage,
} from "@slipway/resources";
import { APP } from "../manifests.ts";
import { measurementsOf } from "../snapshot.ts";
import { deployedAs, REPLICAS, STAGES } from "./manifests.ts";

/** How far one version has come, at one moment. */
export interface Snapshot {
  readonly version: string;
  readonly freight: Freight | undefined;
  readonly stages: readonly StageSnapshot[];
}

/** One Stage. The Promotion, verification and runs are those of the snapshot's version. */
export interface StageSnapshot {
  readonly stage: string;
  readonly promotion: Promotion | undefined;
  readonly verificationPhase: string | undefined;
  readonly runs: readonly AnalysisRun[];
  readonly pods: readonly Pod[];
}

export type Outcome =
  | { readonly is: "delivered" }
  | { readonly is: "stopped"; readonly stage: string }
  | { readonly is: "broken"; readonly why: string };

export async function observe(client: KubeClient, namespace: string, version: string): Promise<Snapshot> {
  // Read effects before their causes, so that a snapshot never shows an effect without its cause.
  const stages = await client.list(Stage, { namespace });
  const [allFreight, promotions, runs, pods] = await Promise.all([
    client.list(Freight, { namespace }),
    client.list(Promotion, { namespace }),
    client.list(AnalysisRun, { namespace }),
    client.list(Pod, { labelSelector: `app=${APP}` }),
  ]);
  const freight = allFreight.find(({ images }) => images?.[0]?.tag === version);

  const snapshots = STAGES.map((stage) => {
    const promotion = promotions.find(
      ({ spec }) => spec.stage === stage && spec.freight === freight?.metadata.name,
    );
    const [held] = stages.find(({ metadata }) => metadata.name === stage)?.status?.freightHistory ?? [];
    const isHere = Object.values(held?.items ?? {}).some(({ name }) => name === freight?.metadata.name);
    return {
      stage,
      promotion,
      verificationPhase: isHere ? held?.verificationHistory?.[0]?.phase : undefined,
      runs: runs.filter(
        ({ metadata }) => promotion && metadata.annotations?.[KARGO.promotion] === promotion.metadata.name,
      ),
      pods: pods.filter((pod) => isPodActive(pod) && pod.metadata.namespace === deployedAs(namespace, stage)),
    };
  });
  return { version, freight, stages: snapshots };
}

/** Checks the pods themselves, and not a status. */
export function serves({ pods }: StageSnapshot, version: string): boolean {
  const isServing = (pod: Pod): boolean =>
    isPodReady(pod) && (pod.spec.containers[0]?.image ?? "").endsWith(`:${version}`);
  return pods.length === REPLICAS && pods.every(isServing);
}

/** Undefined while the version is still being promoted. */
export function outcomeOf({ version, stages }: Snapshot): Outcome | undefined {
  for (const each of stages) {
    const { stage, promotion, verificationPhase = "Pending" } = each;
    const { phase = "Pending", message } = promotion?.status ?? {};
    if (!["Pending", "Running", "Succeeded"].includes(phase))
      return { is: "broken", why: `its Promotion to ${stage} ended ${phase}: ${message}` };
    if (verificationPhase === "Pending" || verificationPhase === "Running") return undefined;

    const measured = measurementsOf(each).some((measurement) => measurement.phase === verificationPhase);
    if (!measured || (verificationPhase !== "Successful" && verificationPhase !== "Failed"))
      return {
        is: "broken",
        why: `its verification in ${stage} ended ${verificationPhase}, with no measurement to decide it`,
      };
    if (!serves(each, version))
      return { is: "broken", why: `it was judged in ${stage}, whose pods do not all run it` };
    if (verificationPhase === "Failed") return { is: "stopped", stage };
  }
  return { is: "delivered" };
}
