import type { ImageBasedUpgrade } from "@slipway/resources";
import type { StagePorts } from "./handler.ts";

export async function rebootFor(
  purpose: "upgrade" | "rollback",
  object: ImageBasedUpgrade,
  { host, events, requestedReboots }: Pick<StagePorts, "host" | "events" | "requestedReboots">,
): Promise<void> {
  const message = `System will now reboot for ${purpose}`;
  events.record(object, { type: "Normal", reason: "Reboot", message, source: "ImageBasedUpgrade" });
  await host.reboot();
  requestedReboots.add(purpose);
}
