import { commandRemedy, type Explanation, siblingSubject } from "@slipway/api/explain";
import { sleep } from "@slipway/async";
import type { Reader } from "@slipway/cluster";
import { type Destination, namespaceOf, Rollout, Service } from "@slipway/resources";
import {
  type Destination as Side,
  hasBothPairs,
  type Pacing,
  type Pending,
  pingPongPair,
  planSwitch,
  type Progress,
  progressOf,
  RouterConfigError,
} from "@slipway/routers";
import type { LoadBalancers } from "./api.ts";
import { verifyEndpoints } from "./endpoints.ts";
import { planRouters } from "./plan.ts";
import { splitOf } from "./request.ts";

/** How long an explanation waits for AWS to answer. */
const PATIENCE = { tries: 4, ms: 500 };

/** Plans the split in the Rollout's status again, without writing anything. */
export async function explainRoute(
  rollout: Rollout,
  reader: Reader,
  balancers?: LoadBalancers,
): Promise<Explanation> {
  const { replicas = 1, strategy } = rollout.spec;
  if (strategy?.blueGreen) return explainSwitch(rollout, strategy.blueGreen.activeService, reader, balancers);
  const [canary, status] = [strategy?.canary ?? {}, rollout.status ?? {}];
  const [routing, weights] = [canary.trafficRouting, status.canary?.weights];
  if (routing === undefined || weights === undefined)
    return { state: "Settled", message: "has no weights to set" };
  const side = ({ serviceName = "", podTemplateHash = "", weight }: Destination): Side => ({
    serviceName,
    podTemplateHash,
    weight,
  });
  const split = splitOf(
    { ...rollout.metadata, namespace: namespaceOf(rollout) },
    {
      routingJson: JSON.stringify(routing),
      stable: side(weights.stable),
      canary: side(weights.canary),
      additional: (weights.additional ?? []).map(side),
      pingPong: hasBothPairs(canary) ? pingPongPair(canary, status) : undefined,
      managedRoutesJson: [],
      replicas,
      dynamicStableScale: canary.dynamicStableScale === true,
    },
  );

  try {
    const pending = await pendingIn(
      async (pacing) => progressOf(await planRouters(split, reader, pacing)),
      balancers,
    );
    const weight = `a canary weight of ${weights.canary.weight}`;
    if (pending === undefined) return { state: "Settled", message: `has ${weight}` };
    return waitingFor(pending, `has ${weight} that is not verified`);
  } catch (error) {
    if (error instanceof RouterConfigError)
      return { state: "Stuck", message: `cannot be set: ${error.message}` };
    throw error;
  }
}

async function explainSwitch(
  rollout: Rollout,
  name: string,
  reader: Reader,
  balancers: LoadBalancers | undefined,
): Promise<Explanation> {
  const service = await reader.get(Service, { namespace: namespaceOf(rollout), name });
  const switched = service && { service, rollout: rollout.metadata.name, isSwitching: false };
  const pending = await pendingIn(
    (pacing) => switched && pacing && planSwitch(switched, reader, pacing),
    balancers,
  );
  if (pending !== undefined) return waitingFor(pending, "has a switch that is not verified");
  if (service === undefined || (await verifyEndpoints(reader, service)))
    return { state: "Settled", message: "has nothing to switch" };
  const look = ["kubectl", "get", "endpointslices", "-l", `kubernetes.io/service-name=${name}`];
  return {
    state: "Waiting",
    message: "has a switch that is not verified",
    part: {
      subject: siblingSubject(service, Service.kind, name),
      state: "Waiting",
      message: "does not yet have the pods that it selects as its endpoints",
      remedies: [commandRemedy(service, look, "see its endpoints")],
    },
  };
}

/** This replica may not have asked AWS yet. Its first plan starts the call, and a later one has the answer. */
async function pendingIn(
  plan: (pacing: Pacing | undefined) => Promise<Progress> | undefined,
  balancers: LoadBalancers | undefined,
): Promise<Pending | undefined> {
  for (let tries = 1; ; tries++) {
    const pacing = balancers && { ...balancers, now: balancers.now(), isUrgent: false, describe: false };
    const { pending, recheckAt = Infinity } = (await plan(pacing)) ?? {};
    if (!pacing?.aws || recheckAt > pacing.now + PATIENCE.ms || tries === PATIENCE.tries) return pending;
    await sleep(PATIENCE.ms, undefined);
  }
}

function waitingFor({ object, message: cause }: Pending, message: string): Explanation {
  const { kind, metadata } = object;
  const look = commandRemedy(
    object,
    ["kubectl", "describe", kind.toLowerCase(), metadata.name],
    "see its status",
  );
  return {
    state: "Waiting",
    message,
    part: {
      subject: siblingSubject(object, kind, metadata.name),
      state: "Waiting",
      message: cause,
      remedies: [look],
    },
  };
}
