// Compares what AWS says of a load balancer with an Ingress.
import { namespaceOf } from "@slipway/resources";
import { weightsIn } from "./actions.ts";
import type { Alb, AwsResource, ListenerRule, LoadBalancer, LoadBalancerQuery, TargetGroup } from "./aws.ts";
import { conditionsIn, type HeaderCondition, headersIn } from "./header-rules.ts";
import { forwardingOf, type Site, storedHeaderRoutes } from "./rules.ts";
import { type Backend, lackOfTargets } from "./targets.ts";

/** It reads the same whether the address is nobody's or another tenant's. */
const NOT_FOUND = "AWS has no load balancer with its target groups at the address in the Ingress's status";

export function queryFor(site: Site): LoadBalancerQuery {
  return {
    hostnames: site.ingress.status?.loadBalancer?.ingress?.flatMap(({ hostname }) => hostname || []) ?? [],
    resourceIds: forwardingOf(site.split)
      .destinations.map(({ serviceName }) => resourceId(site, serviceName))
      .toSorted(),
  };
}

export function storedWeights({ ingress, prefix, root }: Site): ReadonlyMap<string, number> | undefined {
  return weightsIn(ingress.metadata.annotations?.[`${prefix}/actions.${root}`]);
}

/** Undefined once these Services' targets have registered. */
export function lackOfRegistration(
  site: Site,
  backends: readonly (readonly [string, Backend])[],
  balancer: LoadBalancer | undefined,
): string | undefined {
  if (!isOwn(balancer)) return NOT_FOUND;
  return backends
    .map(([name, { pods }]) => {
      const group = groupOf(site, name, balancer);
      return group ? lackOfTargets(name, group, pods) : noGroup(name);
    })
    .find(Boolean);
}

/** Undefined once every listener has the weights and header routes that the Ingress has. */
export function lackOfRules(site: Site, balancer: LoadBalancer | undefined): string | undefined {
  if (!isOwn(balancer)) return NOT_FOUND;
  const arnOf = (service: string): string => groupOf(site, service, balancer)?.arn ?? "";
  const wanted = [...(storedWeights(site) ?? [])];
  const [missing] = wanted.find(([name]) => arnOf(name) === "") ?? [];
  if (missing !== undefined) return noGroup(missing);

  const [stable, canary] = [arnOf(site.split.stable.serviceName), arnOf(site.split.canary.serviceName)];
  // The weight of a rule's only target group means nothing.
  const isWanted = ({ weights }: ListenerRule): boolean =>
    weights.size === wanted.length &&
    wanted.every(([name, weight]) =>
      weights.size === 1 ? weights.has(arnOf(name)) : weights.get(arnOf(name)) === weight,
    );
  // Other paths of the Ingress may lead straight to one of the two Services.
  const weighted = balancer.rules.filter(({ weights }) => weights.has(stable) && weights.has(canary));
  const behind = weighted.find((rule) => !isWanted(rule));
  if (behind !== undefined)
    return `a listener still has other weights, with ${behind.weights.get(canary)} for Service "${site.split.canary.serviceName}"`;
  if (!balancer.rules.some(isWanted)) return "no listener has the weighted rule";

  const toCanary = balancer.rules.filter(
    ({ weights, headers }) => headers.length > 0 && weights.size === 1 && weights.has(canary),
  );
  return lackOfHeaderRules(
    site,
    toCanary.map(({ headers }) => signatureOf(headers)),
  );
}

/** Only the name of the Ingress, unless the load balancer is known to serve it. */
export function statusOf(site: Site, balancer: LoadBalancer | undefined): Alb {
  const { ingress, split } = site;
  if (!isOwn(balancer)) return { ingress: ingress.metadata.name };
  const [canary, stable] = [split.canary, split.stable].map(({ serviceName }) =>
    groupOf(site, serviceName, balancer),
  );
  return {
    ingress: ingress.metadata.name,
    loadBalancer: resourceOf(balancer, 2),
    ...(canary && { canaryTargetGroup: resourceOf(canary, 1) }),
    ...(stable && { stableTargetGroup: resourceOf(stable, 1) }),
  };
}

function lackOfHeaderRules(site: Site, inEffect: readonly string[]): string | undefined {
  const { annotations = {} } = site.ingress.metadata;
  const start = `${site.prefix}/conditions.`;
  const signatureAt = (key: string): string => signatureOf(headersIn(conditionsIn(annotations[key]) ?? []));
  const missing = storedHeaderRoutes(site).find((name) => !inEffect.includes(signatureAt(start + name)));
  if (missing !== undefined) return `no listener has header route "${missing}"`;
  const known = new Set(
    Object.keys(annotations)
      .filter((key) => key.startsWith(start))
      .map(signatureAt),
  );
  return inEffect.every((signature) => known.has(signature))
    ? undefined
    : "a listener still has a header route that was removed";
}

function signatureOf(headers: readonly HeaderCondition[]): string {
  return headers
    .map(({ name, values }) => JSON.stringify([name, values.toSorted()]).toLowerCase())
    .toSorted()
    .join();
}

/** An Ingress's status can name any load balancer, but only the controller can tag a target group with its namespace. */
function isOwn(balancer: LoadBalancer | undefined): balancer is LoadBalancer {
  return balancer !== undefined && balancer.groups.size > 0;
}

function groupOf(site: Site, service: string, { groups }: LoadBalancer): TargetGroup | undefined {
  return groups.get(resourceId(site, service));
}

function resourceId({ ingress, settings }: Site, service: string): string {
  return `${namespaceOf(ingress)}/${ingress.metadata.name}-${service}:${settings.servicePort}`;
}

function noGroup(service: string): string {
  return `Service "${service}" has no target group yet`;
}

/** The full name is the end of the ARN, in the form that Argo Rollouts gives. */
function resourceOf({ name, arn }: Pick<TargetGroup, "name" | "arn">, skipped: number): AwsResource {
  return { name, arn, fullName: arn.split("/").slice(skipped).join("/") };
}
