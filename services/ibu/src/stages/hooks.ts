import { ConfigMap, type ImageBasedUpgrade } from "@slipway/resources";
import { type Host, TerminalError } from "../host/host.ts";
import { type Report, REQUEUE, waiting } from "../upgrades/report.ts";
import type { StagePorts } from "./handler.ts";

/** Returns undefined once the hook has finished. Throws a `TerminalError` if it has failed. */
export async function waitForHook(
  { host }: StagePorts,
  name: Parameters<Host["runHook"]>[0],
  input: object,
  whileWaiting: string,
): Promise<Report | undefined> {
  const { result, message } = await host.runHook(name, input);
  if (result === "fail") throw new TerminalError(message || `the ${name} hook failed`);
  return result === "wait"
    ? waiting([whileWaiting, message].filter(Boolean).join(": "), REQUEUE.short)
    : undefined;
}

/** The ConfigMaps of `spec.oadpContent`, which only the backup hook can interpret. */
export function backupContent({ spec }: ImageBasedUpgrade, { client }: StagePorts): Promise<object[]> {
  return Promise.all(
    (spec?.oadpContent ?? []).map(async (ref) => {
      const found = await client.get(ConfigMap, ref);
      if (found === undefined)
        throw new TerminalError(`the ConfigMap ${ref.namespace}/${ref.name} does not exist`);
      return { ...ref, data: found.data ?? {} };
    }),
  );
}
