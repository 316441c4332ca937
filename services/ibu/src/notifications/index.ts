import type { Audience, Notifier } from "@slipway/notify";
import type { Host } from "../host/host.ts";
import type { UpgradeClient } from "../upgrades/client.ts";
import { conditionsOf } from "../transitions/status.ts";
import { eventsAfterReboot, eventsBetween, REASONS } from "./events.ts";

export const UPGRADE_AUDIENCE: Audience = { noun: "upgrade", reasons: REASONS };

/** Announces what each write changed, once it is stored. */
export function withNotifications(
  upgrades: UpgradeClient,
  host: Pick<Host, "readSaved">,
  notifier: Pick<Notifier, "announce">,
): UpgradeClient {
  // The saved copy exists only until the object is restored from it. `UpgradeStore` reports an unreadable one.
  const isAfterReboot = (): Promise<boolean> => host.readSaved().then(Boolean, () => false);

  return {
    ...upgrades,
    async write(stored, wanted, signal) {
      const written = await upgrades.write(stored, wanted, signal);
      const before = conditionsOf(stored);
      const events =
        before.length > 0
          ? eventsBetween(before, written)
          : (await isAfterReboot())
            ? eventsAfterReboot(written)
            : [];
      for (const event of events) notifier.announce(written, event);
      return written;
    },
  };
}
