import { create, patch } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import { controllerOf, type TrafficRouting, TrafficSplit } from "@slipway/resources";
import { type Change, type Router, type Split, Unroutable } from "../router.ts";

export const smi: Router = {
  targets: (routing, { namespace, name }) => [{ kind: TrafficSplit, namespace, name: nameOf(routing, name) }],

  async plan(split, reader) {
    const ref = { namespace: split.namespace, name: nameOf(split.routing, split.owner.name) };
    return { changes: planSmi(split, await reader.get(TrafficSplit, ref)) };
  },
};

export function planSmi(
  { routing, namespace, owner, stable, canary, additional }: Split,
  found: TrafficSplit | undefined,
): Change[] {
  const name = nameOf(routing, owner.name);
  const spec = {
    service: routing.smi?.rootService || stable.serviceName,
    backends: [canary, ...additional, stable].map(({ serviceName: service, weight }) => ({
      ...found?.spec?.backends?.find((backend) => backend.service === service),
      service,
      weight,
    })),
  };
  if (found === undefined) {
    const write = create(TrafficSplit, { metadata: { namespace, name, ownerReferences: [owner] }, spec });
    const message = `TrafficSplit \`${name}\` created`;
    return [{ write, notice: { type: "Normal", reason: "TrafficSplitCreated", message } }];
  }
  if (controllerOf(found)?.uid !== owner.uid)
    throw new Unroutable("smi.trafficSplitName", name, "this TrafficSplit is not owned by the Rollout");

  const change = mergePatch(found.spec, { ...found.spec, ...spec });
  return change ? [{ write: patch(TrafficSplit, found, { spec: change }) }] : [];
}

function nameOf(routing: TrafficRouting, rollout: string): string {
  return routing.smi?.trafficSplitName || rollout;
}
