import { patch } from "@slipway/cluster/writes";
import { type MergePatch, mergePatch, sameJson } from "@slipway/kube";
import { keyOf, namespaceOf, type Service } from "@slipway/resources";
import { type Change, RouterConfigError, type Split } from "../router.ts";
import { annotationWith, managedItemsOf } from "../shared/managed-items.ts";
import type { Named } from "../shared/settings.ts";
import { hasBothSides, type RouteContext, withWeights } from "./backends.ts";
import { type DestinationRule, type IstioRoute, type IstioStreamRoute, VirtualService } from "./kinds.ts";
import { isManaged, withManagedRoutes } from "./managed-routes.ts";
import { neighboursOf } from "./neighbours.ts";
import type { Selection } from "./settings.ts";
import { idOf, recordOf, ROUTE_KINDS, type RouteKind, toStable, WEIGHTED_ROUTES } from "./weighted-routes.ts";

const EXPERIMENTS = "slipway/experiment-services";
const ROUTES = "slipway/managed-routes";

export interface Selected {
  readonly virtualService: VirtualService;
  /** A Rollout may list one VirtualService several times. With none, the weight that it has there is given back. */
  readonly selections: readonly Named<Selection>[];
}

export interface Related {
  readonly rule: Pick<DestinationRule, "spec"> | undefined;
  readonly experiments: readonly Service[];
  /** All that there are. Read only while a header or mirror route is wanted. */
  readonly virtualServices?: readonly VirtualService[];
}

/** One Rollout's entry in an annotation of managed items. */
interface Entry {
  readonly held: readonly string[];
  readonly heldByOthers: readonly string[];
  readonly changeTo: (items: readonly string[]) => MergePatch;
}

export function planVirtualService(
  split: Split,
  { virtualService, selections }: Selected,
  related: Related,
): { readonly changes: Change[]; readonly carriesHttp: boolean; readonly inPlace: readonly string[] } {
  const { metadata, spec = {} } = virtualService;
  const { field = "istio.virtualService", value = metadata } = selections[0] ?? {};
  const errorIn = (part: string) => (detail: string) =>
    new RouterConfigError(`${field}.name`, value.name, `${part}VirtualService "${metadata.name}" ${detail}`);
  const rollout = keyOf({ namespace: split.namespace, name: split.owner.name });
  const recordIn = (annotation: string): Entry => {
    const byRollout = managedItemsOf(virtualService, annotation);
    if (byRollout === undefined)
      throw errorIn("")(`has an annotation ${annotation} that is not a JSON object of lists`);
    const held = byRollout.get(rollout) ?? [];
    const changeTo = (items: readonly string[]): MergePatch =>
      sameJson(held, items) ? {} : { [annotation]: annotationWith(byRollout, rollout, items) ?? null };
    const heldByOthers = [...byRollout].flatMap(([other, items]) => (other === rollout ? [] : items));
    return { held, heldByOthers, changeTo };
  };
  const [experiments, routes] = [recordIn(EXPERIMENTS), recordIn(ROUTES)];
  const listed = (split.routing.managedRoutes ?? []).map(({ name }) => name);
  const context: RouteContext = {
    ...related,
    split,
    namespace: namespaceOf(virtualService),
    added: experiments.held,
    managedNames: [...listed, ...routes.held],
    othersNames: routes.heldByOthers,
    configError: errorIn(""),
  };

  const chosen = new Set(selections.flatMap((selection) => select(spec, selection.value, context)));
  const formerly = WEIGHTED_ROUTES.in(virtualService).get(rollout)?.routes ?? [];
  const reweighted = <Route extends IstioRoute>(
    kind: RouteKind,
    list: readonly Route[] | undefined,
  ): Route[] | undefined =>
    list?.map((route, index) => {
      const isChosen = chosen.has(route);
      if (!isChosen && !(formerly.includes(idOf(kind, route)) && hasBothSides(route, context))) return route;
      const within = { ...context, configError: errorIn(`${kind}[${index}] of `) };
      return {
        ...route,
        route: withWeights(route.route ?? [], isChosen ? within : { ...within, split: toStable(split) }),
      };
    });
  const http = reweighted("http", spec.http);
  const weighted = http?.filter((_, index) => chosen.has(spec.http?.[index] ?? {})) ?? [];
  const wanted = {
    ...spec,
    http:
      http &&
      withManagedRoutes(http, weighted, context, neighboursOf(virtualService, related.virtualServices ?? [])),
    tls: reweighted("tls", spec.tls),
    tcp: reweighted("tcp", spec.tcp),
  };

  const differs = !sameJson(withoutZeros(spec), withoutZeros(wanted));
  const inPlace = listed.filter((name) =>
    wanted.http?.some((route) => route.name === name && isManaged(route, context)),
  );
  const chosenIds = ROUTE_KINDS.flatMap((kind) =>
    (spec[kind] ?? []).flatMap((route) => (chosen.has(route) ? idOf(kind, route) : [])),
  );
  const annotations = {
    ...experiments.changeTo(split.additional.map(({ serviceName }) => serviceName)),
    // These two are first written with another change, so that taking over from Argo Rollouts needs no write.
    ...((differs || routes.held.length > 0) && routes.changeTo(inPlace)),
    ...((differs || formerly.length > 0) &&
      WEIGHTED_ROUTES.changeTo(virtualService, rollout, recordOf(chosenIds, context))),
  };
  const change = {
    ...(Object.keys(annotations).length > 0 && { metadata: { annotations } }),
    ...(differs && { spec: mergePatch(spec, wanted) }),
  };
  const message = `VirtualService \`${metadata.name}\` set to desiredWeight '${split.canary.weight}'`;
  const event = { type: "Normal", reason: "Updated VirtualService", message } as const;
  return {
    changes:
      Object.keys(change).length === 0
        ? []
        : [{ write: patch(VirtualService, virtualService, change), event }],
    carriesHttp: weighted.length > 0,
    inPlace,
  };
}

/** The routes that carry the split. A kind of route that is not listed counts if the VirtualService has only one. */
function select(
  spec: NonNullable<VirtualService["spec"]>,
  selection: Selection,
  context: RouteContext,
): IstioRoute[] {
  const { routes = [], tlsRoutes = [], tcpRoutes = [] } = selection;
  const listsAny = routes.length + tlsRoutes.length + tcpRoutes.length > 0;

  function pick<Route extends IstioRoute, Wanted>(
    setting: string,
    candidates: readonly Route[],
    listed: readonly Wanted[],
    matches: (route: Route, wanted: Wanted) => boolean,
  ): readonly Route[] {
    // A setting for a kind of route that the VirtualService lacks leaves no request unweighted.
    if (candidates.length === 0) return [];
    if (listed.length > 0) {
      return listed.flatMap((wanted) => {
        const found = candidates.filter((route) => matches(route, wanted));
        if (found.length === 0)
          throw context.configError(`has no route for ${JSON.stringify(wanted)} of ${setting}`);
        return found;
      });
    }
    if (listsAny)
      return candidates.length === 1 ? candidates.filter((route) => hasBothSides(route, context)) : [];
    if (candidates.length > 1) throw context.configError(`has several routes, so ${setting} must say which`);
    return candidates;
  }

  const both = routes.find((name) =>
    context.split.routing.managedRoutes?.some((managed) => managed.name === name),
  );
  if (both !== undefined)
    throw new RouterConfigError("managedRoutes", both, "this route is also listed as a weighted one");
  const http = (spec.http ?? []).filter((route) => !isManaged(route, context));
  const chosen = [
    ...pick("routes", http, routes, (route, name) => route.name === name),
    ...pick("tlsRoutes", spec.tls ?? [], tlsRoutes, matchesStream),
    ...pick("tcpRoutes", spec.tcp ?? [], tcpRoutes, matchesStream),
  ];
  if (chosen.length === 0)
    throw context.configError(listsAny ? "has none of the routes that are listed" : "has no routes");
  return chosen;
}

function matchesStream(
  { match = [] }: IstioStreamRoute,
  { port, sniHosts = [] }: NonNullable<Selection["tlsRoutes"]>[number],
): boolean {
  const served = new Set(match.flatMap((each) => each.sniHosts ?? []));
  const hasHosts = served.size === new Set(sniHosts).size && sniHosts.every((host) => served.has(host));
  return (!port || match.some((each) => each.port === port)) && (sniHosts.length === 0 || hasHosts);
}

/** Istio reads an absent weight as 0, so that difference alone is not worth a write. */
function withoutZeros(spec: object): unknown {
  return JSON.parse(
    JSON.stringify(spec, (key, value: unknown) => (key === "weight" && value === 0 ? undefined : value)),
  );
}
