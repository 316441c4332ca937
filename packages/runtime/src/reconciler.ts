import type { Change, ClusterView, Reader } from "@slipway/cluster";
import type { Event, EventRecorder } from "@slipway/kube";
import type { Kind, KubeObject, Ref } from "@slipway/resources";
import type { Logger } from "pino";
import type { WakeOptions } from "./work-queue.ts";

export type Wake = (key: string, options?: WakeOptions) => void;

/** One run of a reconciler over one key. */
export interface Pass {
  readonly key: string;
  /** Aborts on shutdown, or when this replica stops owning the key. Hand it to every write. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** Whether the caches of `dependsOn`, or all those of another cluster, are fresh. It can change during an effect. */
  readonly isFresh: (other?: ClusterView) => boolean;
}

export interface ObservePass<Rejection = never> extends Pass {
  /** The cache at first, and the API server once the driver is confirming a plan. */
  readonly reader: Reader;
  /** The same choice, for another cluster. */
  readonly readerOf: (cluster: ClusterView) => Reader;
  /** What was rejected earlier in this pass, oldest first. */
  readonly rejections: readonly Rejection[];
}

export interface ApplyPass extends Pass {
  /**
   * Drives one part of the key's work under the same rules, so that parts can run side by side and a slow read in
   * one delays no other. Resolves to its last observation, or undefined if it had none.
   */
  readonly subpass: <Observed extends object, E extends Effect>(
    part: Subreconciler<Observed, E>,
  ) => Promise<Observed | undefined>;
}

export type Subreconciler<Observed extends object, E extends Effect> = Pick<
  Reconciler<Observed, E>,
  "observe" | "plan" | "apply"
>;

export interface EffectEvent extends Event {
  /** The object that it is about, where that is not `subjectOf`. */
  readonly about?: KubeObject;
}

export interface Effect {
  /** False if it needs no confirmation on a newly gained key: it changes nothing, or checks for itself. */
  readonly writes?: boolean | undefined;
  /** Recorded once the effect has succeeded. */
  readonly events?: readonly EffectEvent[] | undefined;
}

export interface Plan<E extends Effect = Effect> {
  /** Applied in order, until one fails or returns an outcome. */
  readonly effects: readonly E[];
  /** A resourceVersion precondition covers only the object written. This has the inputs read live first. */
  readonly irreversible?: boolean | undefined;
  /** When to run the key again if nothing wakes it sooner, in epoch milliseconds. */
  readonly wakeAt?: number | undefined;
  /** Thrown after the effects, so that the key is retried with a back-off. */
  readonly error?: Error | undefined;
}

/** What an effect can return, to drop the rest of its plan. */
export type Outcome<Observed, Rejection = never> =
  /** Plans again, with these fields replaced. A reply is forgotten when the key is observed again. */
  | { readonly reply: Partial<Observed> }
  /** Observes and plans again. A rejection is kept for the rest of the pass. */
  | { readonly rejection: Rejection }
  /** Ends the pass. */
  | { readonly wakeAt: number | undefined };

/** The inputs that confirm a plan, where reading all of them live would cost too much. */
export interface Confirmation {
  /** Read into the cache before the key is observed again. */
  readonly objects: readonly (readonly [Kind, Ref])[];
  /** Read from the API server, in place of the cache. */
  readonly kinds?: readonly Kind[];
}

export interface PassReport<Observed> {
  readonly key: string;
  readonly observed: Observed | undefined;
  readonly seconds: number;
  /** Absent if the pass succeeded. */
  readonly error?: unknown;
}

/** The parts of a controller that differ by kind. The driver runs them, and holds the rules about stale data. */
export interface Reconciler<
  Observed extends object = object,
  E extends Effect = Effect,
  Rejection = unknown,
> {
  /** The kind whose objects are the keys. A change to one wakes its key. */
  readonly kind: Kind;
  /** The name of the kind's only object. Its key runs even if it does not exist, and one replica has all the keys. */
  readonly singleton?: string;
  /** Every key is woken when these have all become fresh again. */
  readonly dependsOn: readonly Kind[];
  /**
   * What happens while one of `dependsOn` is stale. With "hold", no pass runs. With "poll", the kind's changes are
   * found by polling and passes read the API server. The plan must then hold back whatever would advance.
   * With "live", all of `dependsOn` are polled, and no pass ever reads the cache or waits for it.
   */
  readonly whileStale: "hold" | "poll" | "live";
  /** With "poll": polling starts as soon as heartbeats are missed, so that an urgent change waits for no timeout. */
  readonly pollsEarly?: boolean;
  readonly concurrency: number;
  /** Extra concurrency for namespaces that have no pass running. A quarter more by default. */
  readonly reserve?: number;
  /** The key that decides which replica owns the object, where that is not its own key. */
  shareOf?(object: KubeObject): string;
  /** Whether the object says that it needs nothing. When every key is woken, those that do not go first. */
  isSettled?(object: KubeObject): boolean;
  /** Whether this change to one of the kind's objects wakes its key. By default, every change does. */
  wakesOn?(change: Change<KubeObject>): boolean;
  /** Registers the other wake-up rules, once. */
  watch?(wake: Wake): void;

  /** Reads, and changes nothing outside the process. Undefined ends the pass: the object is gone, or not ours. */
  observe(pass: ObservePass<Rejection>): Promise<Observed | undefined>;
  /** No I/O, clock or mutation. */
  plan(observed: Observed, now: number): Plan<E>;
  /** Makes no decisions. Throwing runs the key again after a back-off. */
  apply(effect: E, observed: Observed, pass: ApplyPass): Promise<Outcome<Observed, Rejection> | void>;

  /** Without it, a plan is confirmed by observing everything live. */
  confirmationOf?(observed: Observed): Confirmation;
  /** The object that the effects' Events are about. */
  subjectOf?(observed: Observed): KubeObject;
  /** Records those Events in place of the host's recorder, for a kind that also counts or announces them. */
  readonly recorder?: Pick<EventRecorder, "record">;
  /** For the kind's own metrics, and errors that it shows to users. */
  afterPass?(report: PassReport<Observed>): void;
  /** Drops what is held in memory for a key that is no longer this replica's. */
  forget?(key: string): void;
}
