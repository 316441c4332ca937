import type { ClusterView } from "@slipway/cluster";
import { write } from "@slipway/cluster/writes";
import type { Outcome, Pass } from "@slipway/runtime";
import type { Effect, Observed, Rejection } from "./model.ts";

export async function apply(
  effect: Effect,
  { signal, log }: Pass,
  cluster: ClusterView,
): Promise<Outcome<Observed, Rejection> | void> {
  const rejected = await write(effect.write, cluster, signal);
  if (rejected !== undefined && effect.write.verb === "create") {
    const cause =
      rejected.reason === "taken" ? { occupant: rejected.occupant } : { message: rejected.message };
    return { rejection: { kind: effect.write.kind, name: effect.write.draft.metadata.name, ...cause } };
  }
  for (const { reason, message } of effect.events ?? []) log.info({ reason }, message);
}
