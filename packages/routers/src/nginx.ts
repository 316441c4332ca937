// ingress-nginx divides requests between an Ingress and a copy of it that is marked as the canary.
import { create, patch, remove } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import {
  controllerOf,
  Ingress,
  type IngressPath,
  Rollout,
  type StringMap,
  type TrafficRouting,
} from "@slipway/resources";
import { type Described, optionals, stringMap } from "@slipway/resources/schema";
import { z } from "zod";
import { type Change, type CleanupRule, type Router, RouterConfigError, type Split } from "./router.ts";
import { entriesOf, type OneOrMany, requireEntries, requireObject } from "./shared/settings.ts";

const DEFAULT_PREFIX = "nginx.ingress.kubernetes.io";
const CLASS_ANNOTATION = "kubernetes.io/ingress.class";
/** Lists the annotations that Slipway wrote outside the prefix, to tell them from other controllers' annotations. */
const MANAGED_ANNOTATIONS = "slipway/managed-annotations";
const SUFFIX = "-canary";
const MAX_NAME_LENGTH = 253;

const schema = optionals({
  stableIngress: z.string(),
  stableIngresses: z.array(z.string()),
  annotationPrefix: z.string(),
  additionalIngressAnnotations: stringMap,
  canaryIngressAnnotations: stringMap,
});

/** A canary Ingress that its Rollout no longer names would keep its last weight for ever. */
const canaryIngressCleanup: CleanupRule<Ingress> = {
  kind: Ingress,
  isUsedBy: ({ metadata, spec }, ingress) =>
    entriesOf(stableIngresses(spec.strategy?.canary?.trafficRouting)).some(
      ({ value }) => canaryName(metadata.name, value) === ingress.metadata.name,
    ),
  managersOf(ingress) {
    const owner = controllerOf(ingress);
    const isRollout = owner?.kind === Rollout.kind && owner.apiVersion.startsWith(`${Rollout.group}/`);
    return isRollout && ingress.metadata.name.endsWith(SUFFIX) ? [owner.name] : [];
  },
  release: (ingress) => remove(Ingress, ingress),
};

export const nginx: Router = {
  name: "nginx",
  schema,
  features: ["maxTrafficWeight"],
  kinds: [{ kind: Ingress, writes: ["create", "patch", "delete"] }],
  cleanup: [canaryIngressCleanup],

  targets: (routing, { namespace, name: rollout }) =>
    entriesOf(stableIngresses(routing))
      .flatMap(({ value }) => [value, canaryName(rollout, value)])
      .map((name) => ({ kind: Ingress, namespace, name })),

  async plan(split, reader) {
    const { namespace, owner, routing } = split;
    const changes = await Promise.all(
      requireEntries(stableIngresses(routing)).map(async ({ field, value: name }) =>
        planCanaryIngress(split, {
          field,
          stable: await requireObject(reader, Ingress, { namespace, name }, field),
          canary: await reader.get(Ingress, { namespace, name: canaryName(owner.name, name) }),
        }),
      ),
    );
    return { changes: changes.flat() };
  },
};

interface IngressPair {
  readonly field: string;
  readonly stable: Ingress;
  readonly canary: Ingress | undefined;
}

function planCanaryIngress(split: Split, { field, stable, canary }: IngressPair): Change[] {
  const {
    namespace,
    owner,
    canary: { weight },
  } = split;
  const name = canaryName(owner.name, stable.metadata.name);
  const configError = (detail: string): RouterConfigError =>
    new RouterConfigError(field, stable.metadata.name, detail);
  const [annotations, spec] = [canaryAnnotations(split, stable), canarySpec(split, stable)];
  if (spec.rules?.length === 0)
    throw configError(
      `ingress \`${stable.metadata.name}\` has no rules using service ${split.stable.serviceName} backend`,
    );

  if (canary === undefined) {
    const metadata = { namespace, name, annotations, ownerReferences: [owner] };
    const message = `Creating canary ingress \`${name}\` with weight \`${weight}\``;
    return [
      {
        write: create(Ingress, { metadata, spec }),
        event: { type: "Normal", reason: "CreatingCanaryIngress", message },
      },
    ];
  }
  if (controllerOf(canary)?.uid !== owner.uid)
    throw configError(`canary ingress \`${name}\` controlled by different object`);

  // Other controllers annotate Ingresses too, and the API server fills in a default class.
  const before = canary.metadata.annotations ?? {};
  const ours = [CLASS_ANNOTATION, MANAGED_ANNOTATIONS, ...(before[MANAGED_ANNOTATIONS]?.split(",") ?? [])];
  const isOurs = (key: string): boolean => ours.includes(key) || key.startsWith(`${prefixOf(split)}/`);
  const kept = Object.fromEntries(Object.entries(before).filter(([key]) => !isOurs(key)));
  const change = mergePatch(
    { metadata: { annotations: before }, spec: canary.spec },
    {
      metadata: { annotations: { ...kept, ...annotations } },
      spec: { ingressClassName: canary.spec.ingressClassName, ...spec },
    },
  );
  if (change === undefined) return [];
  const message = `Updating Ingress \`${name}\` to desiredWeight '${weight}'`;
  return [
    {
      write: patch(Ingress, canary, change),
      event: { type: "Normal", reason: "PatchingCanaryIngress", message },
    },
  ];
}

function canarySpec({ stable, canary }: Split, { spec }: Ingress): Ingress["spec"] {
  const { ingressClassName, tls, rules = [] } = spec;
  const isStable = ({ backend }: IngressPath): boolean => backend.service?.name === stable.serviceName;
  const repointed = (path: IngressPath): IngressPath =>
    isStable(path)
      ? { ...path, backend: { service: { ...path.backend.service, name: canary.serviceName } } }
      : path;
  return {
    ...(ingressClassName && { ingressClassName }),
    ...(tls && { tls }),
    rules: rules.flatMap((rule) =>
      rule.http?.paths.some(isStable) ? [{ ...rule, http: { paths: rule.http.paths.map(repointed) } }] : [],
    ),
  };
}

function canaryAnnotations(split: Split, { metadata }: Ingress): StringMap {
  const [settings, { maxTrafficWeight }] = [settingsOf(split.routing), split.routing];
  const prefix = prefixOf(split);
  const className = metadata.annotations?.[CLASS_ANNOTATION];
  const additional = Object.entries(settings?.additionalIngressAnnotations ?? {}).map(
    ([key, value]) => [key.startsWith(`${prefix}/`) ? key : `${prefix}/${key}`, value] as const,
  );
  const foreign = Object.keys(settings?.canaryIngressAnnotations ?? {}).filter(
    (key) => !key.startsWith(`${prefix}/`),
  );
  return {
    ...(className !== undefined && { [CLASS_ANNOTATION]: className }),
    ...Object.fromEntries(additional),
    ...settings?.canaryIngressAnnotations,
    ...(foreign.length > 0 && { [MANAGED_ANNOTATIONS]: foreign.toSorted().join(",") }),
    [`${prefix}/canary`]: "true",
    [`${prefix}/canary-weight`]: String(split.canary.weight),
    ...(maxTrafficWeight !== undefined && { [`${prefix}/canary-weight-total`]: String(maxTrafficWeight) }),
  };
}

function prefixOf({ routing }: Split): string {
  return settingsOf(routing)?.annotationPrefix || DEFAULT_PREFIX;
}

function canaryName(rollout: string, stableIngress: string): string {
  return `${rollout}-${stableIngress}`.slice(0, MAX_NAME_LENGTH - SUFFIX.length) + SUFFIX;
}

function stableIngresses(routing: TrafficRouting | undefined): OneOrMany<string> {
  const settings = settingsOf(routing);
  return {
    fields: ["nginx.stableIngress", "nginx.stableIngresses"],
    one: settings?.stableIngress,
    many: settings?.stableIngresses,
  };
}

function settingsOf(routing: TrafficRouting = {}): Described<typeof schema> | undefined {
  return routing.nginx as Described<typeof schema> | undefined;
}
