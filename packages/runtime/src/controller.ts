import type { Kind, KubeObject } from "@slipway/resources";
import type { Logger } from "pino";
import type { Reconciler, Wake } from "./reconciler.ts";
import type { PassResult } from "./work-queue.ts";

export interface ControllerPass {
  /** Aborts on shutdown, or when this replica stops owning the key. Hand it to every write. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  /**
   * True until this replica has reported a write for the key. The last owner's writes may not be in the cache yet,
   * so the deciding objects must be re-read before that first one.
   */
  readonly justGained: boolean;
}

export interface Reconciled extends PassResult {
  /** The pass wrote something, after re-reading what `justGained` asks for. */
  readonly wrote?: boolean;
}

export interface Controller extends Partial<Pick<Reconciler, "singleton" | "wakesOn" | "whileStale">> {
  /** The kind whose objects are the keys. Any change to one wakes its key. */
  readonly kind: Kind;
  /** Every key is woken when these have all become fresh again. */
  readonly dependsOn: readonly Kind[];
  /** Whether to find the kind's changes by polling while the bus is stale. */
  readonly worksWithoutBus: boolean;
  readonly concurrency: number;
  /** The key by which the replicas share an object out, where that is not its own. */
  shareOf?(object: KubeObject): string;
  /** Whether the object says that it needs nothing. When every key is woken, those that do not go first. */
  isSettled?(object: KubeObject): boolean;
  /** Drops what is held in memory for a key that is no longer this replica's. */
  forget?(key: string): void;
  /** Registers the other wake-up rules, once. */
  watch(wake: Wake): void;
  /** Gets a key, never an event: the object may be gone. Throwing runs the key again after a back-off. */
  reconcile(key: string, pass: ControllerPass): Promise<Reconciled>;
}
