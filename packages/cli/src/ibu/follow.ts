import type { Upgrade } from "@slipway/api/ibu";
import { REBOOT_LIMIT_MS, REBOOT_OVERDUE, REBOOTING } from "@slipway/api/reboot";
import { following, type Snapshot } from "../follow.ts";
import type { Session } from "../session.ts";

const OVERDUE = { isExpected: false, text: `${REBOOT_OVERDUE}; still reconnecting` };

/** `assumed` stands in for the first response, if the node goes down before that. */
export function changes(
  { upgrades }: Pick<Session, "upgrades">,
  signal?: AbortSignal,
  assumed?: Upgrade,
): AsyncIterable<Snapshot<Upgrade>> {
  return explainingReboots(
    following(
      (options) => upgrades.watchUpgrade({}, options),
      ({ upgrade }) => upgrade,
      signal,
      assumed,
    ),
  );
}

/** Says that a connection was lost to an expected reboot, and says so again if that takes too long. */
async function* explainingReboots(
  snapshots: AsyncGenerator<Snapshot<Upgrade>>,
): AsyncGenerator<Snapshot<Upgrade>> {
  try {
    for (let next = await snapshots.next(); !next.done;) {
      const snapshot = next.value;
      const isRebooting = snapshot.lost && snapshot.value.rebootExpected;
      yield isRebooting ? { ...snapshot, outage: { isExpected: true, text: REBOOTING } } : snapshot;
      const coming = snapshots.next();
      if (isRebooting && !(await settlesWithin(coming, REBOOT_LIMIT_MS)))
        yield { ...snapshot, outage: OVERDUE };
      next = await coming;
    }
  } finally {
    // Not awaited, because it queues behind a `next` that may still be waiting for the node.
    void snapshots.return(undefined);
  }
}

function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}
