import type { Upgrade } from "@slipway/api/ibu";
import { renderContext, showLive, showOnce } from "../display.ts";
import { following, LOST, requirePresent, type Snapshot } from "../follow.ts";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { headline, renderUpgrade } from "./render.ts";

export interface StageOptions {
  readonly image?: string;
  readonly seedVersion?: string;
  readonly wait?: boolean;
  readonly timeout?: number;
}

export async function status(session: Session, watch: boolean): Promise<void> {
  if (watch) return showLive(changes(session), renderUpgrade, session.format);
  const { upgrade } = await session.upgrades.getUpgrade({});
  return showOnce(requirePresent(upgrade), renderUpgrade, session.format);
}

export async function stage(session: Session, name: string, options: StageOptions): Promise<void> {
  const { image = "", seedVersion: version = "", wait, timeout } = options;
  const { upgrades, format } = session;
  const answer = await upgrades.setStage({ stage: name, version, image });
  if (!format) await print(`stage ${answer.stage} ${answer.changed ? "requested" : "was already requested"}`);
  if (!wait) return format && print(serialised(answer, format));

  const signal = timeout ? AbortSignal.timeout(timeout) : undefined;
  const upgrade = await endOf(answer.stage, session, signal).catch((error: unknown) => {
    throw signal?.aborted ? new Error(`${answer.stage} did not end in time; it goes on`) : error;
  });
  if (format) await print(serialised(upgrade, format));
  if (upgrade.state !== "Succeeded")
    throw new Error(`${upgrade.stage} ${upgrade.state.toLowerCase()}: ${upgrade.message}`);
}

async function endOf(wanted: string, session: Session, signal: AbortSignal | undefined): Promise<Upgrade> {
  let printed = "";
  for await (const { value: upgrade, lost } of changes(session, signal)) {
    if (lost) warn(LOST);
    // The object is briefly missing whenever it is restored.
    if (lost || upgrade.stage === "" || upgrade.state === "Pending") continue;
    if (upgrade.stage !== wanted) throw new Error(`somebody has since asked for ${upgrade.stage}`);
    const line = headline(upgrade, renderContext());
    if (!session.format && line !== printed) await print(line);
    printed = line;
    if (upgrade.state !== "Running") return upgrade;
  }
  throw new Error("the watch ended early");
}

function changes({ upgrades }: Session, signal?: AbortSignal): AsyncIterable<Snapshot<Upgrade>> {
  return following(
    (options) => upgrades.watchUpgrade({}, options),
    ({ upgrade }) => upgrade,
    signal,
  );
}
