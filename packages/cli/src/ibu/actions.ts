import type { Upgrade } from "@slipway/api/ibu";
import { lookNow, showLive, showOnce } from "../display.ts";
import { answered, following, LOST, type Seen } from "../follow.ts";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { headline, upgradePicture } from "./render.ts";

export interface StageOptions {
  readonly image?: string;
  readonly seedVersion?: string;
  readonly wait?: boolean;
  readonly timeout?: number;
}

export async function status(session: Session, watch: boolean): Promise<void> {
  if (watch) return showLive(changes(session), upgradePicture, session.format);
  const { upgrade } = await session.upgrades.getUpgrade({});
  return showOnce(answered(upgrade), upgradePicture, session.format);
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
  let told = "";
  for await (const { value: upgrade, lost } of changes(session, signal)) {
    if (lost) warn(LOST);
    // The object is away for a moment whenever it is restored.
    if (lost || upgrade.stage === "" || upgrade.state === "Pending") continue;
    if (upgrade.stage !== wanted) throw new Error(`somebody has since asked for ${upgrade.stage}`);
    const line = headline(upgrade, lookNow());
    if (!session.format && line !== told) await print(line);
    told = line;
    if (upgrade.state !== "Running") return upgrade;
  }
  throw new Error("the watch ended early");
}

function changes({ upgrades }: Session, signal?: AbortSignal): AsyncIterable<Seen<Upgrade>> {
  return following(
    (options) => upgrades.watchUpgrade({}, options),
    ({ upgrade }) => upgrade,
    signal,
  );
}
