// The destinations of one route: which are the Rollout's, and what weight each gets.
import { keyOf, type Service } from "@slipway/resources";
import type { Split } from "../router.ts";
import { serviceAt, siblingHost } from "./hosts.ts";
import type { DestinationRule, IstioBackend, IstioDestination, IstioRoute } from "./kinds.ts";
import { settingsOf } from "./settings.ts";

export interface RouteContext {
  readonly split: Split;
  /** The VirtualService's namespace, which may differ from the Rollout's. */
  readonly namespace: string;
  readonly rule: Pick<DestinationRule, "spec"> | undefined;
  /** The Services of `split.additional`. */
  readonly experiments: readonly Service[];
  /** The experiment Services that earlier writes have added. */
  readonly added: readonly string[];
  /** The routes that the Rollout lists as managed, or has added and not yet removed. */
  readonly managedNames: readonly string[];
  /** The routes that other Rollouts have added. */
  readonly othersNames: readonly string[];
  readonly configError: (detail: string) => Error;
}

type Side = "stable" | "canary";

/** Whether a destination leads to the Rollout's pods. Nothing else is ever rewritten or removed. */
export function isOwn(destination: IstioDestination, context: RouteContext): boolean {
  const { stable, canary, additional } = context.split;
  const names = [...[stable, canary, ...additional].map(({ serviceName }) => serviceName), ...context.added];
  return isCoveredByRule(destination, context) || names.some((name) => isService(destination, name, context));
}

export function hasBothSides({ route = [] }: IstioRoute, context: RouteContext): boolean {
  return backendsOf("stable", route, context).length > 0 && backendsOf("canary", route, context).length > 0;
}

function backendsOf(side: Side, backends: readonly IstioBackend[], context: RouteContext): IstioBackend[] {
  const subsets = settingsOf(context.split.routing)?.destinationRule;
  const subset = subsets?.[`${side}SubsetName`];
  const { serviceName } = context.split[side];
  const otherSubset = subsets?.[side === "stable" ? "canarySubsetName" : "stableSubsetName"];
  const bySubset = backends.filter(
    ({ destination }) => destination.subset === subset && isCoveredByRule(destination, context),
  );
  const byHost = backends.filter(
    ({ destination }) =>
      isService(destination, serviceName, context) && !(otherSubset && destination.subset === otherSubset),
  );
  return bySubset.length > 0 ? bySubset : byHost;
}

export function backendOf(
  side: Side,
  backends: readonly IstioBackend[],
  context: RouteContext,
): IstioBackend {
  const [backend, second] = backendsOf(side, backends, context);
  if (backend !== undefined && second === undefined) return backend;
  const subset = settingsOf(context.split.routing)?.destinationRule?.[`${side}SubsetName`];
  const wanted = subset
    ? `subset "${subset}" of host "${context.rule?.spec?.host}"`
    : `Service "${context.split[side].serviceName}"`;
  throw context.configError(
    `has ${backend ? "more than one" : "no"} destination for the ${side} ${wanted} in namespace "${context.split.namespace}"`,
  );
}

/** Sets the weights. Other destinations keep theirs, and the stable side is the first to give up weight for them. */
export function withWeights(backends: readonly IstioBackend[], context: RouteContext): IstioBackend[] {
  const { split, added } = context;
  const [stable, canary] = [backendOf("stable", backends, context), backendOf("canary", backends, context)];
  const wanted = split.additional.map(({ serviceName }) => serviceName);
  const leadsTo = (name: string) => (backend: IstioBackend) =>
    backend !== stable && backend !== canary && isService(backend.destination, name, context);

  const kept = backends.filter(
    (backend) => !added.some((name) => !wanted.includes(name) && leadsTo(name)(backend)),
  );
  const shares = new Map<IstioBackend, number>([[canary, split.canary.weight]]);
  for (const { serviceName, weight } of split.additional)
    shares.set(
      kept.find(leadsTo(serviceName)) ?? experimentBackend(serviceName, canary.destination, context),
      weight,
    );
  shares.set(stable, split.stable.weight);

  let left = kept.reduce(
    (rest, each) => (shares.has(each) ? rest : rest - (each.weight ?? 0)),
    split.maxWeight,
  );
  if (left < 0) throw context.configError(`gives its other destinations more than ${split.maxWeight} in all`);
  for (const [backend, share] of shares) {
    shares.set(backend, Math.min(share, left));
    left = Math.max(left - share, 0);
  }
  return [...new Set([...kept, ...shares.keys()])].map((backend) => {
    const weight = shares.get(backend);
    return weight === undefined ? backend : { ...backend, weight };
  });
}

/** An experiment's Service exposes its containers' ports. Istio needs a port number only if there are several. */
function experimentBackend(name: string, canary: IstioDestination, context: RouteContext): IstioBackend {
  const ports = context.experiments.find(({ metadata }) => metadata.name === name)?.spec.ports ?? [];
  const chosen =
    ports.find(({ port }) => port === canary.port?.number) ??
    ports.find((port) => port.name === "http") ??
    ports[0];
  const isLocal = serviceAt(canary.host, context.namespace)?.namespace === context.split.namespace;
  return {
    destination: {
      host: isLocal ? siblingHost(canary.host, name) : name,
      ...(chosen && ports.length > 1 && { port: { number: chosen.port } }),
    },
  };
}

function isService({ host }: IstioDestination, name: string, { split, namespace }: RouteContext): boolean {
  const service = serviceAt(host, namespace);
  return service?.name === name && service.namespace === split.namespace;
}

/**
 * Whether the Rollout's DestinationRule applies to a destination. A rule can name any host, so in another namespace's
 * VirtualService only hosts of the Rollout's namespace count.
 */
function isCoveredByRule({ host }: IstioDestination, { split, namespace, rule }: RouteContext): boolean {
  if (rule?.spec === undefined) return false;
  const [target, ruled] = [serviceAt(host, namespace), serviceAt(rule.spec.host, split.namespace)];
  if (namespace !== split.namespace && target?.namespace !== split.namespace) return false;
  return target && ruled ? keyOf(target) === keyOf(ruled) : host === rule.spec.host;
}
