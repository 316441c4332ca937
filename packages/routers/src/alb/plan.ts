// A change reaches an Ingress in three moves: wait for the targets that are to get more requests, write the rules, and
// wait for the load balancer to follow them. The route is verified after the third.
import { patch } from "@slipway/cluster/writes";
import { Ingress, namespaceOf } from "@slipway/resources";
import type { Change, RouterPlan } from "../router.ts";
import { ingressPatch } from "./annotations.ts";
import type { LoadBalancer, Pacing, Reading } from "./aws.ts";
import { type Backends, type Hold, holdFor, withoutDeadEnds } from "./hold.ts";
import { type Forwarding, forwardingOf, rulesFor, type Site } from "./rules.ts";
import { lackOfRegistration, lackOfRules, queryFor, statusOf } from "./verify.ts";
import {
  isPaced,
  judge,
  nextReading,
  replacing,
  startedAt,
  type Verdict,
  type Wait,
  waiting,
  waitOf,
} from "./waits.ts";

/** How old an answer may be that only fills the status. */
const DESCRIPTION_AGE_MS = 60_000;

const WAITS_FOR: Record<Wait["for"], string> = {
  targets: "keeps its weights until the load balancer has the new targets",
  rules: "has rules that the load balancer may not follow yet",
};

/** Without `pacing`, the split is written as it is. */
export function planIngress(site: Site, backends: Backends, pacing: Pacing | undefined): RouterPlan {
  const asked = forwardingOf(site.split);
  const wanted = pacing ? withoutDeadEnds(site, asked, backends) : asked;
  // This also refuses rules that could never be written, before anything waits for them.
  const differs = differsFrom(site, wanted);
  if (pacing === undefined || !isPaced(pacing)) return { changes: changesTo(site, wanted, undefined) };

  const stored = waitOf(site.ingress, site.split.owner.name);
  const hold = holdFor(site, wanted, backends);
  if (hold !== undefined) {
    const wait = waitForTargets(stored, wanted, hold, pacing);
    const reading = read(site, pacing, Date.parse(wait.since));
    const gaining = [...backends].filter(([name]) => hold.gaining.includes(name));
    const lackIn = (balancer: LoadBalancer | undefined): string | undefined =>
      lackOfRegistration(site, gaining, balancer);
    const verdict = judge(wait, { reading, lackIn, isBounded: hold.isRetreat && pacing.isUrgent }, pacing);
    if (!verdict.isOver) return unverified(site, changesTo(site, hold.meanwhile, wait), verdict, reading);
  }
  if (differs || stored?.for === "targets") {
    const wasHeld = stored?.for === "targets";
    const wait = replacing(stored, startedAt(pacing, "rules"));
    return {
      changes: changesTo(site, wanted, wait).map((change) => ({ ...change, wasHeld })),
      verified: false,
      pending: stored && { object: site.ingress, message: WAITS_FOR[stored.for] },
    };
  }
  if (stored === undefined) return settled(site, pacing);

  const reading = read(site, pacing, Date.parse(stored.since));
  const verdict = judge(stored, { reading, lackIn: (balancer) => lackOfRules(site, balancer) }, pacing);
  return verdict.isOver
    ? { changes: changesTo(site, wanted, undefined), verified: true }
    : unverified(site, [], verdict, reading);
}

/** The Services whose targets the Ingress already waits for. */
export function awaitedServices(site: Site, backends: Backends): readonly string[] {
  if (waitOf(site.ingress, site.split.owner.name)?.for !== "targets") return [];
  return holdFor(site, withoutDeadEnds(site, forwardingOf(site.split), backends), backends)?.gaining ?? [];
}

/** An abort's goal moves as stable gains pods, which must not keep putting it off. */
function waitForTargets(stored: Wait | undefined, wanted: Forwarding, hold: Hold, pacing: Pacing): Wait {
  const goal =
    hold.isRetreat && pacing.isUrgent
      ? "stable"
      : [
          ...wanted.destinations.map(({ podTemplateHash, weight }) => `${podTemplateHash}=${weight}`),
          ...wanted.headerRoutes.map(({ name }) => name),
        ].join();
  return stored?.goal === goal ? stored : replacing(stored, startedAt(pacing, "targets", goal));
}

function settled(site: Site, pacing: Pacing): RouterPlan {
  const { aws, describe, now } = pacing;
  if (aws === undefined) return { changes: [], verified: true };
  const reading = describe ? read(site, pacing, now - DESCRIPTION_AGE_MS) : undefined;
  return {
    changes: [],
    verified: true,
    albs: [statusOf(site, reading?.answer?.value)],
    recheckAt: reading && (reading.isAsking ? nextReading(reading, now) : now + DESCRIPTION_AGE_MS),
  };
}

function unverified(
  site: Site,
  changes: Change[],
  { reason, recheckAt }: Verdict & { readonly isOver: false },
  reading: Reading<LoadBalancer | undefined> | undefined,
): RouterPlan {
  const stored = waitOf(site.ingress, site.split.owner.name);
  return {
    changes,
    verified: false,
    recheckAt,
    pending: stored && { object: site.ingress, message: `${WAITS_FOR[stored.for]}: ${reason}` },
    albs: reading && [statusOf(site, reading.answer?.value)],
  };
}

function read(site: Site, { aws }: Pacing, since: number): Reading<LoadBalancer | undefined> | undefined {
  return aws?.loadBalancer(namespaceOf(site.ingress), queryFor(site), since);
}

function differsFrom(site: Site, forwarding: Forwarding): boolean {
  const { annotations, rules } = rulesFor(site, forwarding);
  return ingressPatch(site.ingress, annotations, rules) !== undefined;
}

function changesTo(site: Site, forwarding: Forwarding, wait: Wait | undefined): Change[] {
  const { ingress, split } = site;
  const { annotations, rules } = rulesFor(site, forwarding);
  const change = ingressPatch(
    ingress,
    { ...annotations, ...waiting(ingress, split.owner.name, wait) },
    rules,
  );
  if (change === undefined) return [];
  const write = patch(Ingress, ingress, change);
  if (!differsFrom(site, forwarding)) return [{ write }];
  const { weight = 0 } =
    forwarding.destinations.find(({ serviceName }) => serviceName === split.canary.serviceName) ?? {};
  const message = `Updating Ingress \`${ingress.metadata.name}\` to desiredWeight '${weight}'`;
  return [{ write, event: { type: "Normal", reason: "PatchingALBIngress", message } }];
}
