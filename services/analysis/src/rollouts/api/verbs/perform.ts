import type { Outcome } from "@slipway/api/analysis";
import { type ArgoCdClient, checkAgainstGit } from "@slipway/api/argo-cd";
import type { Right } from "@slipway/api/rule";
import { retry, type RetryPolicy, sleep } from "@slipway/async";
import type { ClusterView } from "@slipway/cluster";
import { isConflict } from "@slipway/kube";
import { keyOf, type KubeObject, type Rollout } from "@slipway/resources";
import type { Call, Host, Logger } from "@slipway/service";
import type { RolloutRef, Target } from "../requests.ts";
import { pendingChange, readSubject, type Subject } from "../subject.ts";
import type { Decision } from "./decision.ts";
import { requireRevision, requireStep } from "./preconditions.ts";

export interface Verb {
  readonly name: string;
  /** A right that depends on the Rollout, beyond the method's entry in the table of rights. */
  readonly furtherRight?: (rollout: Rollout) => Right | undefined;
  /** The decision depends on the status, so the verb first waits briefly for the controller to catch up. */
  readonly readsStatus?: boolean;
  /** For a verb that changes the spec: what to do instead if the spec comes from git. */
  readonly inGit?: string;
  /** Called again after each conflict. `asked` stays what the first call saw. */
  readonly decide: (subject: Subject, asked: Subject) => Decision | Promise<Decision>;
}

export interface VerbPorts {
  readonly client: ArgoCdClient;
  readonly cluster: Pick<ClusterView, "live" | "patch">;
  readonly log: Pick<Logger, "info">;
  readonly history: Pick<Host["history"], "request">;
}

export type Requester = Pick<Call, "authorize" | "caller" | "signal">;

const CONFLICTS: RetryPolicy = {
  isRetryable: isConflict,
  backoff: { firstMs: 5, maxMs: 200 },
  maxAttempts: 10,
};
const CATCH_UP = { withinMs: 3000, pollMs: 100 };

/** Decides from the live Rollout, and writes to that version only. */
export async function perform(
  verb: Verb,
  target: Target,
  call: Requester,
  ports: VerbPorts,
): Promise<Outcome> {
  const { ref, expectedRevision, expectedStep, force = false } = target;
  const { client, cluster, log, history } = ports;
  const { authorize, caller, signal } = call;
  const asked = await (verb.readsStatus
    ? readOnceCaughtUp(ref, ports, signal)
    : readSubject(ref, cluster.live));
  /** The message of the first decision that wrote. After a conflict, a later decision makes the remaining patches. */
  let done: string | undefined;

  async function attempt(number: number): Promise<Outcome> {
    const subject = number === 1 ? asked : await readSubject(ref, cluster.live);
    const furtherRight = verb.furtherRight?.(subject.rollout);
    if (furtherRight !== undefined) await authorize(furtherRight);
    if (expectedRevision !== undefined) await requireRevision(subject, expectedRevision, cluster.live);
    // This request's own first patch may have moved the step.
    if (expectedStep !== undefined && done === undefined) requireStep(subject, expectedStep);
    const { patches, message } = await verb.decide(subject, asked);
    const { inGit } = verb;
    const edit = patches.find(({ patch }) => "spec" in patch || "template" in patch);
    const caveat = edit && inGit && (await checkAgainstGit(client, { ...edit, inGit, force }));
    let written: KubeObject | undefined;
    for (const { kind, object, patch, subresource, isRecordOnly } of patches) {
      const options = { signal, ...(subresource && { subresource }) };
      written = await cluster.patch(kind, written ?? object, patch, options);
      if (!isRecordOnly) done ??= caveat ? `${message}. ${caveat}` : message;
    }

    const outcome = { changed: done !== undefined, message: done ?? message };
    const request = { verb: verb.name, key: keyOf(ref), user: caller.user.username };
    log.info({ ...request, changed: outcome.changed }, outcome.message);
    if (outcome.changed) history.request(subject.rollout, request.user, outcome.message);
    return outcome;
  }
  return retry(attempt, CONFLICTS, signal);
}

/** Waits briefly for the controller, so that a verb sent right after a change acts on the update that it started. */
async function readOnceCaughtUp(
  ref: RolloutRef,
  { cluster }: VerbPorts,
  signal: AbortSignal,
): Promise<Subject> {
  const giveUpAt = performance.now() + CATCH_UP.withinMs;
  for (;;) {
    const subject = await readSubject(ref, cluster.live);
    if (pendingChange(subject) === undefined || performance.now() >= giveUpAt) return subject;
    await sleep(CATCH_UP.pollMs, signal);
    signal.throwIfAborted();
  }
}
