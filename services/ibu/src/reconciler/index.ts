import { aborted, messageOf } from "@slipway/async";
import { isConflict } from "@slipway/kube";
import type { Notifier } from "@slipway/notify";
import { AnalysisRun, CACHED_KINDS, IBU_NAME, ImageBasedUpgrade, Job, type Kind } from "@slipway/resources";
import { WorkQueue } from "@slipway/runtime";
import type { Manager } from "@slipway/service";
import { announcing } from "../notifications/index.ts";
import type { Equipment } from "../stages/equipment.ts";
import { stageHandlers } from "../stages/index.ts";
import { Keeper } from "./keeper.ts";
import { objectsOn } from "./objects.ts";
import { type Ports, reconcile } from "./pass.ts";
import { isOwn, wakesOnUpgrade } from "./wake.ts";

const RETRY = { firstMs: 100, maxMs: 10_000 };

/** One pass at a time, whatever its name. After an error it backs off. */
export function passQueue(ports: Ports, isActive: () => boolean): WorkQueue {
  return new WorkQueue({
    concurrency: 1,
    retry: RETRY,
    async run(name) {
      try {
        const requeueMs = isActive() ? await reconcile(name, ports) : undefined;
        return { wakeAt: requeueMs === undefined ? undefined : Date.now() + requeueMs };
      } catch (error) {
        const level = isConflict(error) || ports.signal.aborted ? "debug" : "warn";
        ports.log[level]({ cause: messageOf(error) }, "the pass failed and will be retried");
        throw error;
      }
    },
  });
}

/** The bus only wakes the reconciler, which starts without it: after a reboot, NATS may be the last to come up. */
export async function runReconciler(
  manager: Manager,
  equipment: Equipment,
  notifier: Notifier,
): Promise<void> {
  const { cluster, scope, ownership, client, log, history } = manager;
  const { host, namespace } = equipment;
  const kinds: readonly Kind[] = CACHED_KINDS.ibu;

  const announce: Notifier["announce"] = (object, notice) => {
    history.record(object, notice);
    notifier.announce(object, notice);
  };

  async function whileOwner(signal: AbortSignal): Promise<void> {
    const keeper = new Keeper(host, log);
    const ports = {
      objects: announcing(objectsOn(client, signal), host, { announce }),
      handlers: stageHandlers(equipment),
      keeper,
      host,
      log,
      signal,
    };
    // lifecycle-agent heeds no label, so no label can make it safe to work beside it.
    const queue = passQueue(ports, () => scope.handlesUnlabelled);
    const wake = (): void => queue.wake(IBU_NAME);
    const subscriptions = [
      cluster.onChange(ImageBasedUpgrade, (change) => {
        if (change.after === undefined) keeper.noteDeletion(change.object);
        if (wakesOnUpgrade(change)) queue.wake(change.object.metadata.name);
      }),
      cluster.onChange(Job, ({ object }) => isOwn(object, namespace) && wake()),
      cluster.onChange(AnalysisRun, ({ object }) => isOwn(object, namespace) && wake()),
      cluster.onRecovery(kinds, wake),
      scope.onChange(wake),
    ];
    wake();
    await Promise.all([
      ...kinds.map((kind) => cluster.pollWhileStale(kind, signal)),
      aborted(signal).then(() => queue.stop()),
    ]);
    for (const unsubscribe of subscriptions) unsubscribe();
  }

  // There is one node, and a second replica must wait for the first to end.
  ownership.keep(() => [IBU_NAME]);
  await scope.check(manager.signal);
  manager.ready();
  await Promise.all([
    cluster.follow(manager.signal),
    scope.follow(manager.signal),
    ownership.run(manager.signal),
    ownership.whileOwner(IBU_NAME, manager.signal, whileOwner),
  ]);
}
