import { abortable, childSignal, messageOf, sleep } from "@slipway/async";
import { ExprError } from "@slipway/expr";
import { namespaceOf } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { credentialFinder } from "../../clients/credentials/find.ts";
import type { StagesContext } from "../../context.ts";
import { renderConfig } from "../../expressions/config.ts";
import { withReads } from "../../expressions/reads.ts";
import type { Secrets } from "../../expressions/secrets.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { STEPS } from "../../steps/index.ts";
import type { StepContext } from "../../steps/step.ts";
import type { Workspace } from "../../steps/workspace/workspace.ts";
import { hasFailed, outputIn, type Result } from "./status.ts";
import { holds, outputsSoFar } from "./scope.ts";
import type { Session } from "./session.ts";
import { environmentOf, type Subject } from "./environment.ts";
import { aliasIn, type NamedStep, taskOf } from "./tasks.ts";

export interface Attempt extends Subject {
  readonly step: NamedStep;
  readonly session: Session;
  readonly workspace: Workspace;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** A step whose time ran out while it waited still gets one look: what it waited for may have happened. */
const FINAL_ATTEMPT_MS = 10_000;
/** How long an interrupted step has to stop its programs before its files are removed. */
const GRACE_PERIOD_MS = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The result of a step that is not to run. Undefined for one that is. */
export async function resultIfSkipped(attempt: Attempt, context: StagesContext): Promise<Result | undefined> {
  const { step, status, signal } = attempt;
  const { if: condition } = step;
  if (!condition) return hasFailed(status) ? { status: "Skipped" } : undefined;
  try {
    const environment = environmentOf(step, attempt, context, signal);
    return (await withReads(() => holds(condition, environment()))) ? undefined : { status: "Skipped" };
  } catch (error) {
    return { status: "Errored", message: messageOf(error), terminal: true };
  }
}

/** Runs a step once, for as long as the signal and the deadline allow. It never throws. */
export async function runOnce(attempt: Attempt, deadline: number, context: StagesContext): Promise<Result> {
  const left = deadline - Date.now();
  const limit = childSignal(
    attempt.signal,
    left > MAX_TIMER_MS ? undefined : left > 0 ? left : FINAL_ATTEMPT_MS,
  );
  const running = run({ ...attempt, signal: limit.signal }, context);
  try {
    return await abortable(running, limit.signal);
  } catch (error) {
    if (!limit.signal.aborted) {
      const terminal = error instanceof TerminalError || error instanceof ExprError;
      return { status: "Errored", message: messageOf(error), terminal };
    }
    await Promise.race([running.catch(() => {}), sleep(GRACE_PERIOD_MS, undefined)]);
    return { status: "Errored", message: "timed out", terminal: true };
  } finally {
    limit.abort();
  }
}

async function run(attempt: Attempt, context: StagesContext): Promise<Result> {
  const { step, signal } = attempt;
  const kind = STEPS.get(step.uses);
  if (kind === undefined) throw new TerminalError(`Slipway has no step named ${step.uses}`);
  const environment = await withReads(environmentOf(step, attempt, context, signal));
  const config = await withReads(() => renderConfig(step.config ?? {}, kind.config, environment));
  signal.throwIfAborted();
  return kind.run(config, { ...stepContextOf(attempt, context), environment });
}

function stepContextOf(attempt: Attempt, context: StagesContext): Omit<StepContext, "environment"> {
  const { step, promotion, status, stage, session, secrets, workspace, signal } = attempt;
  const { cluster, client, settings, events } = context;
  const find = credentialFinder(context, namespaceOf(promotion));
  return {
    promotion,
    stage,
    freight: status.freightCollection ?? { id: "" },
    alias: step.as,
    outputOf: (alias) => outputsSoFar(status).get(aliasIn(taskOf(step.as), alias)),
    earlierOutput: outputIn(status.state, step.as),
    workspace,
    async findCredential(...query) {
      const credential = await find(...query);
      if (credential) secrets.add(credential.kind === "ssh" ? credential.privateKey : credential.password);
      return credential;
    },
    cluster,
    client,
    wakeOn: (applications) => (session.applications = applications),
    secrets,
    events: {
      record: (object, notice) => events.record(object, { ...notice, message: secrets.mask(notice.message) }),
    },
    settings,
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
