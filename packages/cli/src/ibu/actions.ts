import { Upgrade } from "@slipway/api/ibu";
import { mayReboot } from "@slipway/api/reboot";
import { within } from "../deadline.ts";
import { renderContext, showLive, showOnce } from "../display.ts";
import { reportLoss, requirePresent } from "../follow.ts";
import type { Session } from "../session.ts";
import { print, serialised } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { changes } from "./follow.ts";
import { renderPreflight } from "./render-preflight.ts";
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

export async function preflight({ upgrades, format }: Session): Promise<void> {
  // A closed pipe ends the process with this code, and a pipeline must not take that for success.
  process.exitCode = 1;
  if (process.stderr.isTTY) console.error("Measuring the host, which can take minutes…");
  const report = await upgrades.preflight({});
  if (report.upgradable) process.exitCode = 0;
  await showOnce(report, renderPreflight, format);
}

export async function release({ upgrades, format }: Session, name: string): Promise<void> {
  const answer = await upgrades.releaseKeptData({ name });
  await print(
    format ? serialised(answer, format) : printable(`released ${answer.name}: ${answer.path} is deleted`),
  );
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
  const requested = { ...asked, state: "Pending" };
  const assumed = Upgrade.fromPartial({ ...requested, rebootExpected: mayReboot(requested) });
  for await (const snapshot of changes(session, signal, assumed)) {
    const { value: upgrade, lost } = snapshot;
    if (lost) reportLoss(snapshot);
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
    // An Upgrade that has failed is followed through its automatic rollback.
    if (upgrade.state !== "Running" && !upgrade.rebootExpected) return upgrade;
  }
  throw new Error("the watch ended early");
}
