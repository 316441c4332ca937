import { Promotion } from "@slipway/resources";
import type { Outcome, Pass } from "@slipway/runtime";
import { TerminalError } from "../../model/terminal-error.ts";
import { admit } from "./admit.ts";
import type { Observed } from "./observe.ts";
import type { Action } from "./plan.ts";
import { Run, type RunPorts } from "./run.ts";
import { Session } from "./session.ts";
import { storeStatus } from "./store.ts";

interface Ports extends RunPorts {
  /** By the Promotion's key. */
  readonly sessions: Map<string, Session>;
}

export function apply(action: Action, pass: Pass, ports: Ports): Promise<Outcome<Observed> | void> {
  return perform(action, pass, ports).catch((error: unknown) => {
    if (!(error instanceof TerminalError)) throw error;
    return { reply: { terminalError: error.message } };
  });
}

async function perform(action: Action, pass: Pass, ports: Ports): Promise<Outcome<Observed> | void> {
  const { sessions, workDirs, context } = ports;
  const { key, signal } = pass;
  switch (action.kind) {
    case "discardSession":
      await workDirs.remove(action.uid);
      sessions.delete(key);
      return { reply: { session: undefined } };
    case "admit":
      return admit(action.promotion, action, context, signal);
    case "delete":
      return context.cluster.delete(Promotion, action.promotion, { signal });
    case "storeStatus":
      await storeStatus(action.promotion, action.status, context, signal);
      return;
    case "abort":
      await storeStatus(action.promotion, action.status, context, signal);
      return workDirs.remove(action.promotion.metadata.uid);
    case "start": {
      const { status = {} } = await storeStatus(action.promotion, action.status, context, signal);
      const session = new Session(action.promotion, signal);
      session.progress = { status };
      sessions.set(key, session);
      return;
    }
    case "runSteps": {
      const { promotion, stage } = action;
      const session = sessions.get(key) ?? new Session(promotion, signal);
      sessions.set(key, session);
      session.term = signal;
      return new Run(promotion, stage, session, ports, pass).advance();
    }
  }
}
