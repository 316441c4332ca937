import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "@slipway/kube";
import { Rollout } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { createManifest } from "../cluster/install.ts";
import { APP, BAD, FIRST, GOOD, type Release } from "./manifests.ts";
import type { Narrator } from "./narrator.ts";
import { observe, type Outcome, outcomeOf } from "./snapshot.ts";
import { linesOf } from "./lines.ts";

/** The cluster and the app that the canary demo uses. */
export interface CanaryContext {
  readonly client: KubeClient;
  readonly narrator: Narrator;
  readonly namespace: string;
  readonly manifests: readonly Manifest[];
  readonly podTemplateOf: (release: Release) => object;
  /** Makes the error for a release that is stuck, with a hint on where to find the cause. */
  readonly stuck: (what: string) => Error;
}

const POLL_MS = 250;
const RELEASE_TIMEOUT_MS = 120_000;

export async function shipGoodAndBad(context: CanaryContext): Promise<void> {
  const { client, narrator, namespace, manifests } = context;
  const conclude = (topic: string, text: string): void =>
    narrator.tell([{ key: "outcome", topic, text, tone: "good" }]);

  narrator.heading(`1. Deploy ${APP} ${FIRST.version}: a Rollout, two Services and an AnalysisTemplate`);
  for (const manifest of manifests)
    await createManifest(client, { ...manifest, metadata: { ...manifest.metadata, namespace } });
  expectOutcome("promoted", await follow(context, FIRST), FIRST);
  conclude("healthy", `${FIRST.version} is the stable version`);

  narrator.heading(`2. Ship a good release, ${GOOD.version}. The gate wants 95% of its requests to succeed`);
  expectOutcome("promoted", await ship(context, GOOD), GOOD);
  conclude("promoted", `${GOOD.version} is the stable version`);

  narrator.heading(`3. Ship a bad release, ${BAD.version}, whose pods often answer with an error`);
  expectOutcome("rolledBack", await ship(context, BAD), BAD);
  conclude("rolled back", `${BAD.version} is gone, and ${GOOD.version} serves every request`);
}

async function ship(context: CanaryContext, release: Release): Promise<Outcome> {
  const patch = { spec: { template: context.podTemplateOf(release) } };
  await context.client.patch(Rollout, { namespace: context.namespace, name: APP }, patch);
  return follow(context, release);
}

async function follow(
  { client, narrator, namespace, stuck }: CanaryContext,
  { version }: Release,
): Promise<Outcome> {
  const giveUpAt = performance.now() + RELEASE_TIMEOUT_MS;
  while (performance.now() < giveUpAt) {
    const snapshot = await observe(client, namespace);
    narrator.tell(linesOf(snapshot));
    const outcome = outcomeOf(snapshot);
    if (outcome !== undefined) return outcome;
    await sleep(POLL_MS);
  }
  throw stuck(`did not finish with ${version} in ${RELEASE_TIMEOUT_MS / 1000} s`);
}

function expectOutcome(wanted: Outcome["is"], outcome: Outcome, { version }: Release): void {
  if (outcome.is === "inconclusive") throw new Error(`there were no requests to judge ${version} by`);
  if (outcome.is === "rolledBack" && !outcome.onMeasurement)
    throw new Error(`${version} was rolled back, but not because a measurement failed`);
  if (outcome.is !== wanted)
    throw new Error(
      `${version} should not have been ${outcome.is === "promoted" ? "promoted" : "rolled back"}`,
    );
}
