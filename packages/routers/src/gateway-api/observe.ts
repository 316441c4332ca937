import type { Reader } from "@slipway/cluster";
import { namespaceOf, Service } from "@slipway/resources";
import { type Destination, type Split, StaleCacheError } from "../router.ts";
import type { ExperimentBackend } from "./backends.ts";
import { Gateway, GatewayClass, type GatewayRoute, type ParentRef } from "./kinds.ts";
import { rivalsAmong } from "./neighbours.ts";
import type { Observed, ObservedRoute } from "./plan.ts";
import { type RouteSelection, settingError, settingsOf } from "./settings.ts";

export async function observe(split: Split, reader: Reader): Promise<Observed> {
  const { namespace, selections, label } = settingsOf(split.routing, split.namespace);
  const wantsMirror = split.managedRoutes.some((managed) => "setMirrorRoute" in managed);

  // Two settings can pick the same route, which must be written once.
  const routes = new Map<string, ObservedRoute>();
  for (const selection of selections) {
    const { kind, field, takesManagedRoutes } = selection;
    for (const route of await routesOf(selection, namespace, reader)) {
      if (routes.get(route.metadata.uid)?.takesManagedRoutes) continue;
      const features = wantsMirror && takesManagedRoutes ? await featuresOf(route, reader) : [];
      const isNarrowed = takesManagedRoutes && split.managedRoutes.length > 0;
      const neighbours = isNarrowed ? rivalsAmong(await reader.list(kind, {}), route) : [];
      routes.set(route.metadata.uid, { kind, field, takesManagedRoutes, route, features, neighbours });
    }
  }
  const experiments = await Promise.all(
    split.additional.map((each) => experimentBackendOf(each, split.namespace, reader)),
  );
  return { routes: [...routes.values()], experiments, label };
}

async function routesOf(
  selection: RouteSelection,
  namespace: string,
  reader: Reader,
): Promise<GatewayRoute[]> {
  const { kind, field } = selection;
  if ("name" in selection) {
    const route = await reader.get(kind, { namespace, name: selection.name });
    if (route) return [route];
    throw settingError(field, selection.name, `${kind.kind} not found in namespace "${namespace}"`);
  }
  const routes = await reader.list(kind, { namespace, selector: selection.selector });
  if (routes.length > 0) return routes.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  throw settingError(field, selection.selector, `selects no ${kind.kind} in namespace "${namespace}"`);
}

async function featuresOf(route: GatewayRoute, reader: Reader): Promise<string[]> {
  async function ofParent({
    kind = "Gateway",
    namespace = namespaceOf(route),
    name,
  }: ParentRef): Promise<string[]> {
    const gateway = kind === Gateway.kind ? await reader.get(Gateway, { namespace, name }) : undefined;
    const itsClass = gateway && (await reader.get(GatewayClass, { name: gateway.spec.gatewayClassName }));
    return (itsClass?.status?.supportedFeatures ?? []).map((each) =>
      typeof each === "string" ? each : each.name,
    );
  }
  const [first = [], ...rest] = await Promise.all((route.spec.parentRefs ?? []).map(ofParent));
  return first.filter((feature) => rest.every((features) => features.includes(feature)));
}

async function experimentBackendOf(
  { serviceName: name, weight }: Destination,
  namespace: string,
  reader: Reader,
): Promise<ExperimentBackend> {
  const service = await reader.get(Service, { namespace, name });
  // The Experiment's status names this Service, so it exists.
  if (service === undefined) throw new StaleCacheError(`Service "${name}" not found`);
  const { ports = [] } = service.spec;
  const port = (ports.find((each) => each.name === "http") ?? ports[0])?.port;
  if (port === undefined) throw settingError("", name, "the Experiment's Service has no port");
  return { name, port, weight };
}
