export { drive, MAX_ROUNDS } from "./driver.ts";
export type {
  ApplyPass,
  Confirmation,
  Effect,
  EffectEvent,
  ObservePass,
  Outcome,
  Pass,
  PassReport,
  Plan,
  Reconciler,
  Subreconciler,
  Wake,
} from "./reconciler.ts";
export { prepareReconcilers, type RunnerHost } from "./runner.ts";
export { Scope } from "./scope.ts";
export { Leases } from "./sharding/leases.ts";
export { Ownership } from "./sharding/ownership.ts";
