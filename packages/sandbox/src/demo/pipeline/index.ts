import { setTimeout as sleep } from "node:timers/promises";
import { installCrds } from "../../cluster/install.ts";
import { ProcessError } from "../../cluster/supervise.ts";
import { APPLICATION_CRD } from "../../servers/argo-cd.ts";
import { APP, type Release } from "../manifests.ts";
import type { Scenario, DemoContext } from "../sandbox.ts";
import type { Tone } from "../lines.ts";
import { BAD, FIRST, GOOD, STAGES } from "./manifests.ts";
import { observe, type Outcome, outcomeOf, type Snapshot, serves } from "./snapshot.ts";
import { openShop, type Shop } from "./shop.ts";
import { linesOf } from "./lines.ts";

const PROJECT = "shop";
const POLL_MS = 250;
const RELEASE_TIMEOUT_MS = 180_000;

export const scenario: Scenario = {
  preface: [
    "Slipway demo. Kubernetes, NATS, Prometheus, the registry and the git server are real, and run on loopback.",
    "Argo CD is played by a stand-in. The node is simulated: no container runs, and its pods report simulated requests.",
  ],
  async play(context, slipway) {
    const { client, narrator } = context;
    const [first, ...later] = STAGES;

    narrator.heading(
      `1. Set up three Stages, ${STAGES.join(", ")}. Each has a git branch with a Rollout of ${APP}`,
    );
    await installCrds(client, [APPLICATION_CRD], new AbortController().signal);
    const shop = await openShop(PROJECT, context);
    await follow(context, FIRST, ({ stages }) => stages.every((each) => serves(each, FIRST.version)));

    narrator.heading(
      `2. Push a good image, ${GOOD.version}. Each Stage wants 95% of its requests to succeed`,
    );
    const good = await ship(context, shop, GOOD);
    expectOutcome({ is: "delivered" }, good);
    say(context, "delivered", `${GOOD.version} runs in every Stage`, "good");

    narrator.heading(`3. Push a bad image, ${BAD.version}, whose simulated pods often answer with an error`);
    const bad = await ship(context, shop, BAD);
    expectOutcome({ is: "stopped", stage: first }, bad);
    if (bad.stages.slice(1).some((each) => each.promotion || !serves(each, GOOD.version)))
      throw new Error(`${BAD.version} should not have left ${first}`);
    say(
      context,
      "stopped",
      `${BAD.version} stays in ${first}; ${later.join(" and ")} keep ${GOOD.version}`,
      "good",
    );

    return [
      `${slipway} pipeline -n ${PROJECT} --watch`,
      `${slipway} stage promote ${first} ${good.freight?.alias} -n ${PROJECT} --wait    # back to ${GOOD.version}`,
    ];
  },
};

async function ship(context: DemoContext, { publish, images }: Shop, release: Release): Promise<Snapshot> {
  await publish(release);
  say(context, "pushed", `${images.repoURL}:${release.version}`, "plain");
  return follow(context, release, (snapshot) => outcomeOf(snapshot) !== undefined);
}

async function follow(
  { layout, client, narrator }: DemoContext,
  { version }: Release,
  isOver: (snapshot: Snapshot) => boolean,
): Promise<Snapshot> {
  const giveUpAt = performance.now() + RELEASE_TIMEOUT_MS;
  while (performance.now() < giveUpAt) {
    const snapshot = await observe(client, PROJECT, version);
    narrator.tell(linesOf(snapshot));
    if (isOver(snapshot)) return snapshot;
    await sleep(POLL_MS);
  }
  throw new ProcessError(
    layout,
    "stages",
    `did not finish with ${version} in ${RELEASE_TIMEOUT_MS / 1000} s`,
  );
}

function say({ narrator }: DemoContext, topic: string, text: string, tone: Tone): void {
  narrator.tell([{ key: topic, topic, text, tone }]);
}

function expectOutcome(wanted: Outcome, snapshot: Snapshot): void {
  const [should, was] = [wanted, outcomeOf(snapshot)].map(describeOutcome);
  if (was !== should) throw new Error(`${snapshot.version} was not ${should}: ${was}`);
}

function describeOutcome(outcome: Outcome | undefined): string | undefined {
  if (outcome?.is === "broken") return outcome.why;
  return outcome?.is === "stopped" ? `stopped in ${outcome.stage}` : outcome?.is;
}
