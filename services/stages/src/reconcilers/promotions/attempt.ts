import { hash } from "node:crypto";
import { abortable, childSignal, messageOf, sleep } from "@slipway/async";
import { basicAuthorization, MASK } from "@slipway/http";
import { namespaceOf } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { credentialFinder } from "../../clients/credentials/find.ts";
import type { StagesContext } from "../../context.ts";
import { renderConfig } from "../../expressions/config.ts";
import { masked } from "../../expressions/masking.ts";
import { retype } from "../../expressions/retype.ts";
import type { Secrets } from "../../expressions/secrets.ts";
import { hasExpression } from "../../expressions/template.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { STEPS } from "../../steps/index.ts";
import type { StepContext } from "../../steps/step.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";
import { ledgerOf } from "./ledger.ts";
import { failureOf, withShortMessage } from "./results.ts";
import { evaluatorOf, offloadOf, outputsSoFar, type Subject } from "./scope.ts";
import type { Session } from "./session.ts";
import { hasFailed, outputIn, type Result } from "./status.ts";
import { aliasIn, type NamedStep, taskOf } from "./tasks.ts";
import { whyUnsupported } from "./validation.ts";

export interface Attempt extends Subject {
  readonly session: Session;
  readonly workspace: Workspace;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly isDryRun?: boolean;
}

/** A step whose time ran out while it waited still gets one look: what it waited for may have happened. */
const FINAL_ATTEMPT_MS = 10_000;
/** How long an interrupted step has to stop its programs, or to finish with what it has received. */
const GRACE_PERIOD_MS = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Throws if the step's `if` cannot be evaluated. */
export async function isToRun(
  subject: Subject,
  context: StagesContext,
  signal: AbortSignal,
): Promise<boolean> {
  const { if: condition } = subject.step;
  if (!condition) return !hasFailed(subject.status);
  const [rendered] = await evaluatorOf(subject, context, signal).render([condition]);
  const answer = hasExpression(condition) ? rendered?.value : retype(condition);
  if (typeof answer !== "boolean")
    throw new Error(`"if" must give a boolean, and gave ${JSON.stringify(answer)}`);
  return answer;
}

/** The result of a step that is not to run. Undefined for one that is. */
export async function resultIfSkipped(attempt: Attempt, context: StagesContext): Promise<Result | undefined> {
  const { promotion, secrets, signal } = attempt;
  try {
    return (await isToRun(attempt, context, signal)) ? undefined : { status: "Skipped" };
  } catch (error) {
    const result = { status: "Errored", message: messageOf(error), terminal: true } as const;
    return withShortMessage(result, secrets, offloadOf(promotion, context, signal));
  }
}

/** Runs a step once, for as long as the signal and the deadline allow. Undefined if the signal cut it short. */
export async function runOnce(
  attempt: Attempt,
  deadline: number,
  context: StagesContext,
): Promise<Result | undefined> {
  const left = deadline - Date.now();
  const limit = childSignal(
    attempt.signal,
    left > MAX_TIMER_MS ? undefined : left > 0 ? left : FINAL_ATTEMPT_MS,
  );
  const work = new AbortController();
  const running = resultOf({ ...attempt, signal: limit.signal }, context, work.signal);
  try {
    return await abortable(running, limit.signal);
  } catch {
    // Workers change nothing, so they may go on reading a reply that came before the key was lost.
    if (!attempt.session.term.aborted) work.abort();
    const late = await Promise.race([running, sleep(GRACE_PERIOD_MS, undefined)]);
    if (late && late.status !== "Errored" && late.status !== "Running") return late;
    return attempt.signal.aborted ? undefined : { status: "Errored", message: "timed out", terminal: true };
  } finally {
    limit.abort();
    work.abort();
  }
}

/** It never throws. `workSignal` ends the step's tasks in the workers. */
async function resultOf(attempt: Attempt, context: StagesContext, workSignal: AbortSignal): Promise<Result> {
  const stepContext = stepContextOf(attempt, context, workSignal);
  const { secrets, offload } = stepContext;
  const result = await run(attempt, stepContext).catch((error: unknown) =>
    failureOf(error, secrets, offload),
  );
  return withShortMessage(result, secrets, offload);
}

async function run({ step, status, session, signal }: Attempt, context: StepContext): Promise<Result> {
  const { evaluator, earlierOutput, secrets } = context;
  const [kind, refusal] = [STEPS.get(step.uses), whyUnsupported(step)];
  if (kind === undefined || refusal !== undefined) throw new TerminalError(refusal);
  const config = await renderConfig(
    step.config ?? {},
    kind.config,
    (templates) => evaluator.render(templates),
    kind,
  );
  if (kind.secretsIn) secrets.add(kind.secretsIn(config));
  const digest = kind.runsOnce ? await storableDigestOf(config, session, context) : undefined;
  signal.throwIfAborted();
  if (digest === undefined) return kind.run(config, context);

  const hasSucceeded = ledgerOf(status).succeeded?.[step.as] === digest;
  // Only the step itself can give back what was masked in its output.
  if (hasSucceeded && earlierOutput && !JSON.stringify(earlierOutput).includes(MASK))
    return { status: "Succeeded", output: earlierOutput };
  return { ...(await kind.run(config, context)), digest };
}

/**
 * Of the masked config, since a password could be guessed from any other. It is remembered, because the secrets that later
 * steps read could mask the same config differently.
 */
async function storableDigestOf(
  config: unknown,
  { digests }: Session,
  { alias, secrets, offload }: StepContext,
): Promise<string> {
  const [plain, known] = [digestOf(config), digests.get(alias)];
  const storable = known?.plain === plain ? known.storable : digestOf(await masked(config, secrets, offload));
  digests.set(alias, { plain, storable });
  return storable;
}

function digestOf(config: unknown): string {
  return hash("sha256", JSON.stringify(config)).slice(0, 16);
}

export function stepContextOf(
  attempt: Attempt,
  context: StagesContext,
  workSignal: AbortSignal,
): StepContext {
  const { step, promotion, status, stage, session, secrets, workspace, signal, isDryRun = false } = attempt;
  const { cluster, client, settings, events } = context;
  const find = credentialFinder(context, namespaceOf(promotion));
  return {
    promotion,
    stage,
    freight: status.freightCollection ?? { id: "" },
    alias: step.as,
    outputOf: (alias) => outputsSoFar(status).get(aliasIn(taskOf(step.as), alias)) ?? undefined,
    earlierOutput: outputIn(status.state, step.as),
    offload: offloadOf(promotion, context, workSignal),
    evaluator: evaluatorOf(attempt, context, workSignal),
    workspace,
    earlierClones: session.progress?.clones,
    async findCredential(...query) {
      const credential = await find(...query);
      if (credential.kind === "ssh") secrets.add(credential.privateKey);
      if (credential.kind === "password")
        secrets.add([credential.password, basicAuthorization(credential.username, credential.password)]);
      return credential;
    },
    cluster,
    client,
    wakeOn: (applications) => (session.applications = applications),
    secrets,
    events: {
      record(object, notice) {
        if (!isDryRun) events.record(object, { ...notice, message: secrets.mask(notice.message) });
      },
    },
    settings,
    isDryRun,
    log: masking(attempt.log, step, secrets),
    signal,
  };
}

function masking(log: Logger, step: NamedStep, secrets: Secrets): Logger {
  return log.child(
    { step: step.as },
    {
      serializers: { msg: (message: unknown) => secrets.maskData(message) },
      formatters: {
        log: ({ err, ...fields }: { err?: unknown }) =>
          secrets.maskData({ ...fields, ...(err !== undefined && { cause: messageOf(err) }) }),
      },
    },
  );
}
