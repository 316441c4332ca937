import type { Reader } from "@slipway/cluster";
import {
  Gateway,
  GatewayClass,
  type GatewayRoute,
  namespaceOf,
  type ParentRef,
  Service,
} from "@slipway/resources";
import { ServerError, Status } from "nice-grpc";
import type { Destination, Split } from "../../router.ts";
import type { Extra } from "./backends.ts";
import type { Observed, ObservedRoute } from "./plan.ts";
import { type Choice, fault, settingsOf } from "./settings.ts";

export async function observe(split: Split, reader: Reader): Promise<Observed> {
  const { namespace, choices, label } = settingsOf(split.routing, split.namespace);
  const wantsMirror = split.managedRoutes.some((managed) => "setMirrorRoute" in managed);

  // Two settings can pick the same route, which must be written once.
  const routes = new Map<string, ObservedRoute>();
  for (const choice of choices) {
    const { kind, field, takesManagedRoutes } = choice;
    for (const route of await routesOf(choice, namespace, reader)) {
      if (routes.get(route.metadata.uid)?.takesManagedRoutes) continue;
      const features = wantsMirror && takesManagedRoutes ? await featuresOf(route, reader) : [];
      routes.set(route.metadata.uid, { kind, field, takesManagedRoutes, route, features });
    }
  }
  const extras = await Promise.all(split.additional.map((each) => extraOf(each, split.namespace, reader)));
  return { routes: [...routes.values()], extras, label };
}

async function routesOf(choice: Choice, namespace: string, reader: Reader): Promise<GatewayRoute[]> {
  const { kind, field } = choice;
  if ("name" in choice) {
    const route = await reader.get(kind, { namespace, name: choice.name });
    if (route) return [route];
    throw fault(field, choice.name, `${kind.kind} not found in namespace "${namespace}"`);
  }
  const routes = await reader.list(kind, { namespace, selector: choice.selector });
  if (routes.length > 0) return routes.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  throw fault(field, choice.selector, `selects no ${kind.kind} in namespace "${namespace}"`);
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

async function extraOf(
  { serviceName: name, weight }: Destination,
  namespace: string,
  reader: Reader,
): Promise<Extra> {
  const service = await reader.get(Service, { namespace, name });
  // The Experiment has reported it, so this cache is behind.
  if (service === undefined) throw new ServerError(Status.UNAVAILABLE, `Service "${name}" not found`);
  const { ports = [] } = service.spec;
  const port = (ports.find((each) => each.name === "http") ?? ports[0])?.port;
  if (port === undefined) throw fault("", name, "the Experiment's Service has no port");
  return { name, port, weight };
}
