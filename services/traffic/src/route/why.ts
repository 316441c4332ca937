import { commandRemedy, type Explanation, siblingSubject } from "@slipway/api/explain";
import type { Reader } from "@slipway/cluster";
import { type Destination, namespaceOf, Rollout, Service } from "@slipway/resources";
import { type Destination as Side, hasBothPairs, pingPongPair, RouterConfigError } from "@slipway/routers";
import { verifyEndpoints } from "./endpoints.ts";
import { planRouters } from "./plan.ts";
import { splitOf } from "./request.ts";

/** Plans the split in the Rollout's status again, without writing anything. */
export async function explainRoute(rollout: Rollout, reader: Reader): Promise<Explanation> {
  const { replicas = 1, strategy } = rollout.spec;
  if (strategy?.blueGreen) return explainSwitch(rollout, strategy.blueGreen.activeService, reader);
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
    const plans = await planRouters(split, reader);
    const pending = plans.find((plan) => plan.pending)?.pending;
    const weight = `a canary weight of ${weights.canary.weight}`;
    if (pending === undefined) return { state: "Settled", message: `has ${weight}` };
    const { kind, metadata } = pending.object;
    const look = commandRemedy(
      pending.object,
      ["kubectl", "describe", kind.toLowerCase(), metadata.name],
      "see its status",
    );
    return {
      state: "Waiting",
      message: `has ${weight} that is not verified`,
      part: {
        subject: siblingSubject(pending.object, kind, metadata.name),
        state: "Waiting",
        message: pending.message,
        remedies: [look],
      },
    };
  } catch (error) {
    if (error instanceof RouterConfigError)
      return { state: "Stuck", message: `cannot be set: ${error.message}` };
    throw error;
  }
}

async function explainSwitch(rollout: Rollout, name: string, reader: Reader): Promise<Explanation> {
  const service = await reader.get(Service, { namespace: namespaceOf(rollout), name });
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
