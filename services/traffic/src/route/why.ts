import type { Reader } from "@slipway/cluster";
import { type Destination, namespaceOf, Rollout, Service } from "@slipway/resources";
import { beside, type Explanation, remedy } from "@slipway/service";
import { verifyEndpoints } from "./endpoints.ts";
import { splitOf } from "./request.ts";
import { type Destination as Side, Unroutable } from "./router.ts";
import { routersFor } from "./routers/index.ts";

/** Plans the split in the Rollout's status again, without writing anything. */
export async function explainRoute(rollout: Rollout, reader: Reader): Promise<Explanation> {
  const { replicas = 1, strategy } = rollout.spec;
  if (strategy?.blueGreen) return explainSwitch(rollout, strategy.blueGreen.activeService, reader);
  const [routing, weights] = [strategy?.canary?.trafficRouting, rollout.status?.canary?.weights];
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
      managedRoutesJson: [],
      replicas,
    },
  );

  try {
    const plans = await Promise.all(routersFor(routing).map((router) => router.plan(split, reader)));
    const lag = plans.find((plan) => plan.lag)?.lag;
    const weight = `a canary weight of ${weights.canary.weight}`;
    if (lag === undefined) return { state: "Settled", message: `has ${weight}` };
    const { kind, metadata } = lag.object;
    const look = remedy(
      lag.object,
      ["kubectl", "describe", kind.toLowerCase(), metadata.name],
      "see its status",
    );
    return {
      state: "Waiting",
      message: `has ${weight} that is not verified`,
      part: {
        subject: beside(lag.object, kind, metadata.name),
        state: "Waiting",
        message: lag.message,
        remedies: [look],
      },
    };
  } catch (error) {
    if (error instanceof Unroutable) return { state: "Stuck", message: `cannot be set: ${error.message}` };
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
      subject: beside(service, Service.kind, name),
      state: "Waiting",
      message: "does not yet have the pods that it selects as its endpoints",
      remedies: [remedy(service, look, "see its endpoints")],
    },
  };
}
