import type { Logger } from "pino";

const PRINTING = ["debug", "dir", "error", "info", "log", "table", "trace", "warn"] as const;

/**
 * Keeps what libraries print out of the log, and says only where it came from. The NATS client prints whatever it had
 * received when its connection broke, which can be whole objects with their `env` values.
 */
export function muteConsole(log: Pick<Logger, "warn">, target: Console = console): void {
  for (const method of PRINTING) {
    target[method] = () => {
      const from = new Error().stack?.split("\n")[2]?.trim();
      log.warn({ from }, "a library printed something, which is left out of the log");
    };
  }
}
