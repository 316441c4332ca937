import type { Upgrade } from "@slipway/api/ibu";
import { within } from "../deadline.ts";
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

type Connect = (work: (session: Session) => Promise<void>) => Promise<void>;
type Wanted = Pick<Upgrade, "stage" | "version" | "image">;

export async function status(session: Session, watch: boolean): Promise<void> {
  if (watch) return showLive(changes(session), renderUpgrade, session.format);
  const { upgrade } = await session.upgrades.getUpgrade({});
  return showOnce(requirePresent(upgrade), renderUpgrade, session.format);
}

export function stage(connect: Connect, name: string, options: StageOptions): Promise<void> {
  const { image = "", seedVersion: version = "", wait, timeout } = options;
  let requested: string | undefined;
  // A closed pipe ends the process with this code, and a pipeline must not take that for success.
  if (wait) process.exitCode = 1;

  async function request(session: Session, deadline: AbortSignal | undefined): Promise<void> {
    const { upgrades, format } = session;
    const answer = await upgrades.setStage({ stage: name, version, image });
    requested = answer.stage;
    if (!format)
      await print(`stage ${answer.stage} ${answer.changed ? "requested" : "was already requested"}`);
    if (!wait) return format && print(serialised(answer, format));

    const upgrade = await endOf({ stage: answer.stage, version, image }, session, deadline);
    if (format) await print(serialised(upgrade, format));
    if (upgrade.state !== "Succeeded")
      throw new Error(`${upgrade.stage} ${upgrade.state.toLowerCase()}: ${upgrade.message}`);
    process.exitCode = 0;
  }
  return within(
    timeout,
    (deadline) => connect((session) => request(session, deadline)),
    () => {
      throw new Error(
        requested
          ? `${requested} did not end in time; it goes on`
          : `timed out before any answer; ${name} may have been requested`,
      );
    },
  );
}

/** An empty version or image in `asked` means whichever the upgrade has at first. */
async function endOf(asked: Wanted, session: Session, signal: AbortSignal | undefined): Promise<Upgrade> {
  let [wanted, printed] = [asked, ""];
  for await (const { value: upgrade, lost } of changes(session, signal)) {
    if (lost) warn(LOST);
    // The object is briefly missing whenever it is restored.
    if (lost || upgrade.stage === "" || upgrade.state === "Pending") continue;
    if (upgrade.stage !== wanted.stage) throw new Error(`somebody has since asked for ${upgrade.stage}`);
    const hasOtherSeed = (["version", "image"] as const).some(
      (key) => wanted[key] && upgrade[key] !== wanted[key],
    );
    if (hasOtherSeed && upgrade.stage !== "Idle")
      throw new Error(`somebody has since asked for version ${upgrade.version}, from ${upgrade.image}`);
    wanted = upgrade;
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
