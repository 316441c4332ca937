// Faults that affect one write.
import { rejection } from "./api-proxy.ts";
import type { Fault } from "./trial.ts";

const answering = (code: number, reason: string): Fault => ({ onWrite: async () => rejection(code, reason) });

export const LATE = "a write that arrives after the release";

export const WRITE_FAULTS: Record<string, Fault> = {
  /** From the write until the kill, nothing more of that service's gets out, so that one kill serves a whole batch. */
  "a kill after the write": {
    async onWrite({ deliver }, trial, victim) {
      trial.intercept = (write, service) =>
        service === victim ? trial.resumed.then(() => undefined) : write.deliver();
      await deliver();
      await trial.resumed;
      return undefined;
    },
    async disturb(lab, trials, resume) {
      const victims = [...new Set(trials.flatMap(({ victim }) => victim ?? []))];
      lab.kill(...victims);
      resume();
      await lab.restart(...victims);
    },
  },

  "a lost reply": { onWrite: ({ deliver }) => deliver().then(() => undefined) },

  /** As from a replica that was frozen with the write in its socket. */
  [LATE]: {
    async onWrite({ deliver }, trial) {
      trial.afterwards = deliver;
      return undefined;
    },
  },
};

export const REJECTIONS: Record<string, Fault> = {
  "a 409": answering(409, "Conflict"),
  "a 429": answering(429, "TooManyRequests"),
  "a 500": answering(500, "InternalError"),
};
