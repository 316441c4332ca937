import { readFile } from "node:fs/promises";
import { messageOf } from "@slipway/async";
import { IBU_NAME, type ImageBasedUpgrade } from "@slipway/resources";
import type { Logger } from "@slipway/service";
import { z } from "zod";
import { type Host, TerminalError } from "../host/host.ts";
import { awaitsPivot, type HostState } from "../host/state.ts";

const LAST_SEEN = "/var/lib/lca/slipway-last-seen.json";
const anUpgrade = z.looseObject({ metadata: z.looseObject({ name: z.literal(IBU_NAME) }) });

/** The copies on the host from which the object is restored after a reboot or a deletion. */
export class UpgradeStore {
  readonly #host: Host;
  readonly #log: Logger;
  #lastSeen: ImageBasedUpgrade | undefined;
  #deleted: ImageBasedUpgrade | undefined;

  constructor(host: Host, log: Logger) {
    this.#host = host;
    this.#log = log;
  }

  /** The copy that a stage saved for after the reboot. It is ignored until then. */
  async saved(state: HostState): Promise<ImageBasedUpgrade | undefined> {
    if (state.boot instanceof TerminalError || awaitsPivot(state)) return undefined;
    const saved = await this.#host.readSaved();
    if (saved === undefined) return undefined;
    if (anUpgrade.safeParse(saved).success) return saved as ImageBasedUpgrade;
    throw new Error("/var/lib/lca/ibu.json holds no ImageBasedUpgrade; repair it or remove it");
  }

  /** The newest known version of the object that the last pass worked on. */
  async lastSeen(state: HostState): Promise<ImageBasedUpgrade | undefined> {
    const seen = (this.#lastSeen ??= await this.#readLastSeen(state));
    const deleted = this.#deleted;
    const isLater =
      deleted?.metadata.uid === seen?.metadata.uid &&
      Number(deleted?.metadata.resourceVersion) > Number(seen?.metadata.resourceVersion);
    return isLater ? deleted : seen;
  }

  /** A full disk must not stop the abort that would free it, so an error is only logged. */
  async remember(object: ImageBasedUpgrade, { boot }: HostState): Promise<void> {
    const [last, { uid, resourceVersion }] = [this.#lastSeen?.metadata, object.metadata];
    if (last?.uid === uid && last.resourceVersion === resourceVersion) return;
    this.#lastSeen = object;
    if (boot instanceof TerminalError) return;
    await this.#host
      .writeVarFile(boot.stateroot, LAST_SEEN, JSON.stringify(object))
      .catch((error: unknown) =>
        this.#log.error({ cause: messageOf(error) }, "cannot keep the object on the host"),
      );
  }

  /** A delete event has the object's final state, but it may come late, twice or never. */
  noteDeletion(object: ImageBasedUpgrade): void {
    if (object.metadata.name === IBU_NAME) this.#deleted = object;
  }

  /** Another replica may write the host's copy next, so it has to be read again. */
  forget(): void {
    this.#lastSeen = undefined;
  }

  async #readLastSeen({ boot }: HostState): Promise<ImageBasedUpgrade | undefined> {
    if (boot instanceof TerminalError) return undefined;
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
