// ingress-nginx divides requests between an Ingress and a copy of it that is marked as the canary.
import { create, patch, remove } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import {
  controllerOf,
  Ingress,
  type IngressPath,
  type StringMap,
  type TrafficRouting,
} from "@slipway/resources";
import { isObjectName, shortened } from "@slipway/resources/generated-names";
import { type Described, optionals, stringMap } from "@slipway/resources/schema";
import { z } from "zod";
import {
  type Change,
  type CleanupRule,
  type Router,
  RouterConfigError,
  ROUTING_FIELD,
  type Split,
} from "./router.ts";
import { rolloutOwning } from "./shared/revisions.ts";
import { entriesOf, type OneOrMany, requireEntries, requireObject } from "./shared/settings.ts";

const DEFAULT_PREFIX = "nginx.ingress.kubernetes.io";
const CLASS_ANNOTATION = "kubernetes.io/ingress.class";
/** Lists the annotations that Slipway wrote outside the prefix, to tell them from other controllers' annotations. */
const MANAGED_ANNOTATIONS = "slipway/managed-annotations";
const SUFFIX = "-canary";
const MAX_NAME_LENGTH = 253;
/** ingress-nginx reads any lower `canary-weight-total` as this. */
const MIN_TOTAL = 100;

const schema = optionals({
  stableIngress: z
    .string()
    .describe(
      "The Ingress that leads to `stableService`, which Slipway copies and never changes. Give exactly one of `stableIngress` and `stableIngresses`.",
    ),
  stableIngresses: z.array(z.string()).describe("Several Ingresses, each of which gets a canary Ingress."),
  annotationPrefix: z
    .string()
    .describe(`The prefix of the annotations that ingress-nginx reads. Defaults to \`${DEFAULT_PREFIX}\`.`),
  additionalIngressAnnotations: stringMap.describe(
    "Annotations for the canary Ingress, such as `canary-by-header`. Slipway puts `annotationPrefix` before each key.",
  ),
  canaryIngressAnnotations: stringMap.describe(
    "Annotations for the canary Ingress, with their keys written in full. They override `additionalIngressAnnotations`.",
  ),
}).describe(
  "Splits requests with ingress-nginx, through a canary Ingress that Slipway creates beside yours.",
);

/** A canary Ingress that its Rollout no longer names would keep its last weight for ever. */
const canaryIngressCleanup: CleanupRule<Ingress> = {
  kind: Ingress,
  isUsedBy({ metadata, spec }, ingress) {
    const routing = spec.strategy?.canary?.trafficRouting;
    return entriesOf(stableIngresses(routing)).some(({ value }) =>
      canaryNames(metadata.name, value, routing).includes(ingress.metadata.name),
    );
  },
  managersOf: (ingress) =>
    ingress.metadata.name.endsWith(SUFFIX) ? [rolloutOwning(ingress) ?? []].flat() : [],
  release: (ingress) => remove(Ingress, ingress),
};

export const nginx: Router = {
  name: "nginx",
  schema,
  features: ["maxTrafficWeight"],
  kinds: [{ kind: Ingress, writes: ["create", "patch", "delete"] }],
  needsStablePod: true,
  cleanup: [canaryIngressCleanup],

  *validate(_rollout, { trafficRouting: routing = {}, dynamicStableScale }) {
    const value = usersAnnotations(routing)[`${prefixOf(routing)}/canary-weight-total`];
    if (dynamicStableScale && routing.maxTrafficWeight === undefined && Number(value) > MIN_TOTAL)
      yield {
        field: `${ROUTING_FIELD}.nginx`,
        value,
        detail:
          "dynamicStableScale would take pods from a stable set that keeps its requests: give canary-weight-total as maxTrafficWeight",
      };
  },

  targets: (routing, { namespace, name: rollout }) =>
    entriesOf(stableIngresses(routing))
      .flatMap(({ value }) => [value, ...canaryNames(rollout, value, routing)])
      .map((name) => ({ kind: Ingress, namespace, name })),

  async plan(split, reader) {
    const { namespace, owner, routing } = split;
    const changes = await Promise.all(
      requireEntries(stableIngresses(routing)).map(async ({ field, value: name }) =>
        planCanaryIngress(split, {
          field,
          stable: await requireObject(reader, Ingress, { namespace, name }, field),
          places: await Promise.all(
            canaryNames(owner.name, name, routing).map(async (each) => ({
              name: each,
              occupant: await reader.get(Ingress, { namespace, name: each }),
            })),
          ),
        }),
      ),
    );
    return { changes: changes.flat() };
  },
};

interface IngressPair {
  readonly field: string;
  readonly stable: Ingress;
  /** Where its canary Ingress may be, best first. */
  readonly places: readonly { readonly name: string; readonly occupant: Ingress | undefined }[];
}

function planCanaryIngress(split: Split, { field, stable, places }: IngressPair): Change[] {
  const { uid, name: rollout } = split.owner;
  const [owned, ...spare] = places.filter(({ occupant }) => occupant && controllerOf(occupant)?.uid === uid);
  // `a` with `b-c` and `a-b` with `c` give the same name.
  const place =
    owned ?? places.find(({ occupant }) => !occupant || (rolloutOwning(occupant) ?? rollout) === rollout);
  if (place === undefined)
    throw new RouterConfigError(
      field,
      stable.metadata.name,
      "other Rollouts hold the names for its canary ingress",
    );
  return [
    ...spare.flatMap(({ occupant }) => (occupant ? [{ write: remove(Ingress, occupant) }] : [])),
    ...planAt(split, field, stable, place),
  ];
}

function planAt(
  split: Split,
  field: string,
  stable: Ingress,
  { name, occupant: canary }: IngressPair["places"][number],
): Change[] {
  const {
    namespace,
    owner,
    canary: { weight },
  } = split;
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
  const isOurs = (key: string): boolean =>
    ours.includes(key) || key.startsWith(`${prefixOf(split.routing)}/`);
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

/**
 * Only the stable Service's paths: ingress-nginx refuses a second canary for another app's. A `defaultBackend` is never
 * copied, because a canary's takes a share of every path that has no host, whoever's it is.
 */
function canarySpec({ stable, canary }: Split, { spec }: Ingress): Ingress["spec"] {
  const { ingressClassName, tls, rules = [] } = spec;
  const isStable = ({ backend }: IngressPath): boolean => backend.service?.name === stable.serviceName;
  const repointed = (path: IngressPath): IngressPath => ({
    ...path,
    backend: { service: { ...path.backend.service, name: canary.serviceName } },
  });
  return {
    ...(ingressClassName && { ingressClassName }),
    ...(tls && { tls }),
    rules: rules.flatMap((rule) => {
      const paths = rule.http?.paths.filter(isStable).map(repointed) ?? [];
      return paths.length > 0 ? [{ ...rule, http: { paths } }] : [];
    }),
  };
}

function canaryAnnotations({ routing, canary }: Split, { metadata }: Ingress): StringMap {
  const { maxTrafficWeight: total } = routing;
  const prefix = prefixOf(routing);
  const className = metadata.annotations?.[CLASS_ANNOTATION];
  const users = usersAnnotations(routing);
  const foreign = Object.keys(users).filter((key) => !key.startsWith(`${prefix}/`));
  // A whole factor keeps every share exact.
  const factor = Math.ceil(MIN_TOTAL / (total ?? MIN_TOTAL));
  return {
    ...(className !== undefined && { [CLASS_ANNOTATION]: className }),
    ...users,
    ...(foreign.length > 0 && { [MANAGED_ANNOTATIONS]: foreign.toSorted().join(",") }),
    [`${prefix}/canary`]: "true",
    [`${prefix}/canary-weight`]: String(canary.weight * factor),
    ...(total !== undefined && { [`${prefix}/canary-weight-total`]: String(total * factor) }),
  };
}

function usersAnnotations(routing: TrafficRouting): StringMap {
  const [settings, prefix] = [settingsOf(routing), prefixOf(routing)];
  const additional = Object.entries(settings?.additionalIngressAnnotations ?? {}).map(
    ([key, value]) => [key.startsWith(`${prefix}/`) ? key : `${prefix}/${key}`, value] as const,
  );
  return { ...Object.fromEntries(additional), ...settings?.canaryIngressAnnotations };
}

function prefixOf(routing: TrafficRouting): string {
  return settingsOf(routing)?.annotationPrefix || DEFAULT_PREFIX;
}

/** Argo Rollouts' name, unless its cut makes it invalid or that of another Ingress in the list. Then a unique one. */
function canaryNames(rollout: string, stableIngress: string, routing: TrafficRouting | undefined): string[] {
  const cut = (ingress: string): string =>
    `${rollout}-${ingress}`.slice(0, MAX_NAME_LENGTH - SUFFIX.length) + SUFFIX;
  const usual = cut(stableIngress);
  const isShared = entriesOf(stableIngresses(routing)).some(
    ({ value }) => value !== stableIngress && cut(value) === usual,
  );
  return [
    ...(isObjectName(usual) && !isShared ? [usual] : []),
    shortened(`${rollout}/${stableIngress}`) + SUFFIX,
  ];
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
