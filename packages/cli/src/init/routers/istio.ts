import { objectName } from "@slipway/resources/generated-names";
import {
  DestinationRule,
  type IstioHttpRoute,
  serviceAt,
  siblingHost,
  VirtualService,
} from "@slipway/routers";
import { changed, type Document, freeName, metadataBeside } from "../document.ts";
import { allOf } from "../kinds.ts";
import { isOwnNamespace, type Routing, type Split, titleOf } from "./routing.ts";

export function istioRouting(split: Split): Routing {
  const all = allOf(VirtualService, split.neighbours);
  const routesOf = ({ spec }: VirtualService): IstioHttpRoute[] =>
    (spec?.http ?? []).filter(({ route = [] }) =>
      route.some(({ destination }) => isStable(destination.host, split)),
    );
  const carriers = all.filter((each) => routesOf(each).some(isAlone));
  const weighted = carriers.map((each) => withCanary(each, routesOf(each).filter(isAlone), split));

  const [only, second] = weighted.map(({ selection }) => selection);
  const istio = second
    ? { virtualServices: weighted.map(({ selection }) => selection) }
    : { virtualService: only };
  return {
    settings: only && { istio },
    // The canary's rule comes first, because a route to a subset that no rule defines fails.
    documents: only ? [...canaryRules(split), ...weighted.map(({ document }) => document)] : [],
    carriers: carriers.map(titleOf),
    unweighted: all
      .filter((each) => !routesOf(each).every(isAlone))
      .map((each) => `a route of ${titleOf(each)} (it already splits requests)`),
  };
}

function isStable(host: string, split: Split): boolean {
  const target = serviceAt(host, "");
  return target?.name === split.stable.metadata.name && isOwnNamespace(target.namespace || undefined, split);
}

function isAlone({ route = [] }: IstioHttpRoute): boolean {
  return route.length === 1;
}

/** A Rollout chooses routes by name, so a chosen one gets a name of its own if it has none, or shares it. */
function withCanary(
  virtualService: VirtualService,
  chosen: readonly IstioHttpRoute[],
  { stable, canary }: Split,
): { selection: object; document: Document } {
  const { http: before = [] } = virtualService.spec ?? {};
  const routes = new Set<string>();
  const http = before.map((each, index) => {
    const [backend] = each.route ?? [];
    if (!backend || !chosen.includes(each)) return each;
    const isShared = before.some((other) => other.name === each.name && !chosen.includes(other));
    const name = each.name && !isShared ? each.name : `${stable.metadata.name}-route-${index + 1}`;
    routes.add(name);
    const destination = { ...backend.destination, host: siblingHost(backend.destination.host, canary) };
    return {
      ...each,
      name,
      route: [
        { ...backend, weight: 100 },
        { ...backend, destination, weight: 0 },
      ],
    };
  });
  return {
    selection: { name: virtualService.metadata.name, routes: [...routes] },
    document: changed(
      virtualService,
      { ...virtualService.spec, http },
      "the canary Service is a second destination, whose weight Slipway sets.",
    ),
  };
}

/** A rule is for one host, so without a copy the canary would lack the stable Service's TLS settings and subsets. */
function canaryRules(split: Split): Document[] {
  const rules = allOf(DestinationRule, split.neighbours);
  return rules.flatMap((rule) => {
    const { apiVersion, kind, metadata, spec } = rule;
    if (spec?.host === undefined || !isStable(spec.host, split)) return [];
    const name = freeName(`${metadata.name}-canary`, rules, objectName);
    return {
      comment: `New: the traffic policy of ${titleOf(rule)}, for the canary Service.`,
      object: {
        apiVersion,
        kind,
        metadata: metadataBeside(rule, name),
        spec: { ...spec, host: siblingHost(spec.host, split.canary) },
      },
    };
  });
}
