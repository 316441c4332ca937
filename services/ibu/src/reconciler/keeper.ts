import { readFile } from "node:fs/promises";
import { messageOf } from "@slipway/async";
import { IBU_NAME, type ImageBasedUpgrade } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { z } from "zod";
import { type Host, Refusal } from "../host/host.ts";
import { conditionsOf, isCompleted, isFailed } from "../transitions/index.ts";
import type { Objects } from "./objects.ts";
import { awaitsPivot, type HostState } from "./situation.ts";

const LAST_SEEN = "/var/lib/lca/slipway-last-seen.json";
const anUpgrade = z.looseObject({ metadata: z.looseObject({ name: z.literal(IBU_NAME) }) });

/** Deleting an object that is idle, or beyond repair, is how a user gets a fresh one. */
export function outlivesDeletion(object: ImageBasedUpgrade): boolean {
  const conditions = conditionsOf(object);
  return conditions.length > 0 && !isCompleted(conditions, "Idle") && !isFailed(conditions, "Rollback");
}

/** Brings the object back after a reboot or a deletion, from the copies on the host. */
export class Keeper {
  readonly #host: Host;
  readonly #log: Logger;
  #lastSeen: ImageBasedUpgrade | undefined;
  #deleted: ImageBasedUpgrade | undefined;

  constructor(host: Host, log: Logger) {
    this.#host = host;
    this.#log = log;
  }

  /** The bus has the object's very last state, but may bring it late, twice or never. */
  noteDeletion(object: ImageBasedUpgrade): void {
    if (object.metadata.name === IBU_NAME) this.#deleted = object;
  }

  /** The object to work on, which is `live` unless that must be made or replaced. */
  async ensure(
    objects: Objects,
    live: ImageBasedUpgrade | undefined,
    state: HostState,
  ): Promise<ImageBasedUpgrade> {
    const saved = await this.#saved(state);
    const lost = saved ?? (await this.#lost(live, state));
    if (lost === undefined) return live ?? objects.create();

    if (live !== undefined) await objects.remove(live);
    const created = await objects.create(lost);
    const restored = await objects.write(created, { ...created, status: lost.status ?? {} });
    await this.remember(restored, state);
    if (saved !== undefined) {
      await this.#keepBootedDefault(saved, state);
      await this.#host.removeSaved();
    }
    this.#log.info({ after: saved ? "a reboot" : "its deletion" }, "restored the object");
    return restored;
  }

  /** A full disk must not stop the abort that would free it, so a failure is only logged. */
  async remember(object: ImageBasedUpgrade, { boot }: HostState): Promise<void> {
    const [last, { uid, resourceVersion }] = [this.#lastSeen?.metadata, object.metadata];
    if (last?.uid === uid && last.resourceVersion === resourceVersion) return;
    this.#lastSeen = object;
    if (boot instanceof Refusal) return;
    await this.#host
      .writeVarFile(boot.stateroot, LAST_SEEN, JSON.stringify(object))
      .catch((error: unknown) =>
        this.#log.error({ cause: messageOf(error) }, "cannot keep the object on the host"),
      );
  }

  /** After a return through the boot menu, the stateroot that failed is still the default. */
  async #keepBootedDefault(saved: ImageBasedUpgrade, { boot, record }: HostState): Promise<void> {
    if (boot instanceof Refusal || boot.stateroot !== record?.from) return;
    if (isFailed(conditionsOf(saved), "Upgrade")) await this.#host.makeDefault(record.from);
  }

  async #saved(state: HostState): Promise<ImageBasedUpgrade | undefined> {
    // Until the reboot, the file is a message for a return that has not happened.
    if (state.boot instanceof Refusal || awaitsPivot(state)) return undefined;
    const saved = await this.#host.readSaved();
    if (saved === undefined) return undefined;
    if (anUpgrade.safeParse(saved).success) return saved as ImageBasedUpgrade;
    throw new Error("/var/lib/lca/ibu.json holds no ImageBasedUpgrade; repair it or remove it");
  }

  async #lost(live: ImageBasedUpgrade | undefined, state: HostState): Promise<ImageBasedUpgrade | undefined> {
    const seen = (this.#lastSeen ??= await this.#readLastSeen(state));
    if (seen === undefined || seen.metadata.uid === live?.metadata.uid) return undefined;
    const deleted = this.#deleted;
    const isLater =
      deleted?.metadata.uid === seen.metadata.uid &&
      Number(deleted.metadata.resourceVersion) > Number(seen.metadata.resourceVersion);
    const last = isLater ? deleted : seen;
    return outlivesDeletion(last) ? last : undefined;
  }

  async #readLastSeen({ boot }: HostState): Promise<ImageBasedUpgrade | undefined> {
    if (boot instanceof Refusal) return undefined;
    try {
      const seen: unknown = JSON.parse(await readFile(this.#host.varPath(boot.stateroot, LAST_SEEN), "utf8"));
      anUpgrade.parse(seen);
      return seen as ImageBasedUpgrade;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT")
        this.#log.error({ cause: messageOf(error) }, `cannot read ${LAST_SEEN}`);
      return undefined;
    }
  }
}
