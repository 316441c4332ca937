import { create, patch, remove } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import { controllerOf, type Kind, type KubeObject, type TrafficRouting } from "@slipway/resources";
import { type Described, optionals } from "@slipway/resources/schema";
import { z } from "zod";
import { type Change, type CleanupRule, type Router, RouterConfigError, type Split } from "./router.ts";
import { rolloutOwning } from "./shared/revisions.ts";

export interface TrafficSplit extends KubeObject {
  readonly spec?: {
    readonly service: string;
    /** In v1alpha1 a weight can be a quantity. */
    readonly backends?: readonly { readonly service: string; readonly weight: number | string }[];
  };
}

export const TrafficSplit: Kind<TrafficSplit> = {
  group: "split.smi-spec.io",
  version: "v1alpha4",
  otherVersions: ["v1alpha3", "v1alpha2", "v1alpha1"],
  kind: "TrafficSplit",
  plural: "trafficsplits",
  namespaced: true,
};

const schema = optionals({
  rootService: z.string().describe("The Service that clients call. Defaults to `stableService`."),
  trafficSplitName: z.string().describe("The name of the TrafficSplit. Defaults to the name of the Rollout."),
}).describe("Splits requests in a service mesh, through an SMI TrafficSplit that Slipway creates.");

const cleanup: CleanupRule<TrafficSplit> = {
  kind: TrafficSplit,
  managersOf: (split) => [rolloutOwning(split) ?? []].flat(),
  isUsedBy: ({ metadata, spec }, split) => {
    const routing = spec.strategy?.canary?.trafficRouting;
    return routing?.smi !== undefined && nameOf(routing, metadata.name) === split.metadata.name;
  },

  release(split, { rollout }) {
    // It was renamed, and a mesh follows only one TrafficSplit for a Service.
    if (rollout?.spec.strategy?.canary?.trafficRouting?.smi !== undefined) return remove(TrafficSplit, split);
    // Otherwise it stays until the Rollout goes, because the root Service may select no pods of its own.
    const { backends = [] } = split.spec ?? {};
    const stable = backends.at(-1);
    if (stable === undefined || backends.every((each) => each === stable || Number(each.weight) === 0))
      return undefined;
    const idle = backends.slice(0, -1).map((backend) => ({ ...backend, weight: 0 }));
    return patch(TrafficSplit, split, { spec: { backends: [...idle, { ...stable, weight: 100 }] } });
  },
};

export const smi: Router = {
  name: "smi",
  schema,
  features: ["experiment weights"],
  kinds: [{ kind: TrafficSplit, writes: ["create", "patch", "delete"] }],
  cleanup: [cleanup],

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
    service: settingsOf(routing)?.rootService || stable.serviceName,
    backends: [canary, ...additional, stable].map(({ serviceName: service, weight }) => ({
      ...found?.spec?.backends?.find((backend) => backend.service === service),
      service,
      weight,
    })),
  };
  if (found === undefined) {
    const write = create(TrafficSplit, { metadata: { namespace, name, ownerReferences: [owner] }, spec });
    const message = `TrafficSplit \`${name}\` created`;
    return [{ write, event: { type: "Normal", reason: "TrafficSplitCreated", message } }];
  }
  if (controllerOf(found)?.uid !== owner.uid)
    throw new RouterConfigError(
      "smi.trafficSplitName",
      name,
      "this TrafficSplit is not owned by the Rollout",
    );

  const change = mergePatch(found.spec, { ...found.spec, ...spec });
  return change ? [{ write: patch(TrafficSplit, found, { spec: change }) }] : [];
}

function nameOf(routing: TrafficRouting, rollout: string): string {
  return settingsOf(routing)?.trafficSplitName || rollout;
}

function settingsOf(routing: TrafficRouting): Described<typeof schema> | undefined {
  return routing.smi as Described<typeof schema> | undefined;
}
