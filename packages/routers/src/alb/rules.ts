// The annotations and paths with which an Ingress carries a split.
import { sameJson } from "@slipway/kube";
import type { HeaderRoute, Ingress, IngressPath, IngressRule, Service } from "@slipway/resources";
import { type Destination, RouterConfigError, type Split } from "../router.ts";
import { managedItemsOf, parsedJson } from "../shared/managed-items.ts";
import { actionOf, forward, USE_ANNOTATION } from "./actions.ts";
import {
  type Annotations,
  annotationsByRollout,
  ARGO_RECORD,
  headerRoutesAmong,
  OUR_RECORD,
  recording,
  reverted,
  withPaths,
} from "./annotations.ts";
import { conditionsIn, exceededLimit, withHeaders } from "./header-rules.ts";
import { type AlbRouting, settingsOf } from "./settings.ts";

const DEFAULT_PREFIX = "alb.ingress.kubernetes.io";
const MAX_STICKY_SECONDS = 7 * 24 * 3600;

/** One Ingress of a Rollout, with the settings that apply to it. */
export interface Site {
  readonly split: Split;
  readonly ingress: Ingress;
  /** The setting that names the Ingress. */
  readonly field: string;
  readonly settings: AlbRouting;
  readonly prefix: string;
  /** The name of the weighted action. */
  readonly root: string;
}

/** Where requests are to go. */
export interface Forwarding {
  /** Stable is the last. */
  readonly destinations: readonly Destination[];
  readonly headerRoutes: readonly HeaderRoute[];
}

export interface Rules {
  readonly annotations: Annotations;
  readonly rules: readonly IngressRule[];
}

export function siteOf(split: Split, ingress: Ingress, field: string): Site {
  const settings = checked(settingsOf(split.routing));
  const root = settings.rootService || split.stable.serviceName;
  const site = { split, ingress, field, settings, root, prefix: settings.annotationPrefix || DEFAULT_PREFIX };
  if (split.routing.managedRoutes?.some(({ name }) => name === root))
    throw new RouterConfigError(
      "managedRoutes",
      root,
      "a managed route cannot be named like the weighted action",
    );
  if (!pathsOf(ingress).some((path) => actionOf(path) === root))
    throw configError(
      site,
      `ingress \`${ingress.metadata.name}\` has no rules using service ${root} backend with the port name ${USE_ANNOTATION}`,
    );
  const broken = [OUR_RECORD, ARGO_RECORD].find((record) => managedItemsOf(ingress, record) === undefined);
  if (broken !== undefined) throw configError(site, `its annotation ${broken} is not a JSON object of lists`);
  return site;
}

export function forwardingOf({ canary, additional, stable, managedRoutes }: Split): Forwarding {
  const headerRoutes = managedRoutes.map((route) => {
    if ("setHeaderRoute" in route) return route.setHeaderRoute;
    throw new RouterConfigError("alb", route.setMirrorRoute.name, "ALB cannot mirror requests");
  });
  return { destinations: [canary, ...additional, stable], headerRoutes };
}

export function storedHeaderRoutes({ ingress, split }: Site): string[] {
  return headerRoutesAmong(annotationsByRollout(ingress).get(split.owner.name) ?? []);
}

export function rulesFor(site: Site, { destinations, headerRoutes }: Forwarding): Rules {
  const { split, ingress, settings, prefix, root } = site;
  const before = ingress.metadata.annotations ?? {};
  const wanted = new Map([
    [`${prefix}/actions.${root}`, forward(destinations, settings.servicePort, settings.stickinessConfig)],
    ...headerRoutes.flatMap((route) => headerAnnotations(site, route)),
  ]);
  const byRollout = annotationsByRollout(ingress);
  for (const [rollout, keys] of byRollout) {
    const taken = rollout === split.owner.name ? undefined : keys.find((key) => wanted.has(key));
    if (taken !== undefined)
      throw configError(site, `its annotation ${taken} is managed by Rollout "${rollout}"`);
  }

  const asStored = ([key, json]: [string, string]): [string, string | undefined] => [
    key,
    sameJson(parsedJson(before[key]), parsedJson(json)) ? (before[key] ?? json) : json,
  ];
  const routes = headerRoutes.map(({ name = "" }) => name);
  const managed = [...routes, ...storedHeaderRoutes(site)];
  return {
    annotations: {
      ...reverted(ingress, byRollout.get(split.owner.name) ?? []),
      ...Object.fromEntries([...wanted].map(asStored)),
      ...recording(ingress, split.owner.name, [...wanted.keys()]),
    },
    rules: (ingress.spec.rules ?? []).map((rule) => withHeaderPaths(rule, { root, routes, managed })),
  };
}

/**
 * The controller lets the Service of a rule that has only one override the Ingress's authentication. The weighted rule
 * has several, so a header route could be the only way in without a login.
 */
export function requireSameLogin(site: Site, canary: Service | undefined): void {
  const { annotations = {} } = site.ingress.metadata;
  if ((annotations[`${site.prefix}/auth-type`] ?? "none") === "none") return;
  const [key] =
    Object.entries(canary?.metadata.annotations ?? {}).find(
      ([name, value]) => name.startsWith(`${site.prefix}/auth-`) && value !== annotations[name],
    ) ?? [];
  if (key !== undefined)
    throw configError(
      site,
      `a header route would not keep its authentication, which Service "${canary?.metadata.name}" overrides with ${key}`,
    );
}

/** The controller finds a rule's conditions and rewrites by the name of its action, so a header route needs copies. */
function headerAnnotations(site: Site, route: HeaderRoute): [string, string][] {
  const { split, ingress, settings, prefix, root } = site;
  const { annotations = {} } = ingress.metadata;
  const { name } = route;
  if (pathsOf(ingress).some((path) => path.backend.service?.name === name && actionOf(path) === undefined))
    throw configError(
      site,
      `header route "${name}" is named like a Service in its paths, which would get the route's conditions`,
    );
  const base = conditionsIn(annotations[`${prefix}/conditions.${root}`]);
  if (base === undefined)
    throw configError(site, `its annotation ${prefix}/conditions.${root} is not a JSON list of conditions`);
  const conditions = withHeaders(base, route);
  const exceeded = exceededLimit(ingress, root, conditions);
  if (exceeded !== undefined) throw configError(site, `header route "${name}" does not fit: ${exceeded}`);

  const transforms = annotations[`${prefix}/transforms.${root}`];
  return Object.entries({
    actions: forward([{ ...split.canary, weight: 100 }], settings.servicePort, settings.stickinessConfig),
    conditions: JSON.stringify(conditions),
    ...(transforms !== undefined && { transforms }),
  }).map(([kind, json]) => [`${prefix}/${kind}.${name}`, json]);
}

function checked(settings: AlbRouting = { servicePort: 0 }): AlbRouting {
  const { servicePort, stickinessConfig: sticky } = settings;
  if (!(servicePort >= 1 && servicePort <= 65_535))
    throw new RouterConfigError("alb.servicePort", servicePort, "must be between 1 and 65535");
  if (sticky?.enabled && !(sticky.durationSeconds >= 1 && sticky.durationSeconds <= MAX_STICKY_SECONDS)) {
    const detail = `must be between 1 and ${MAX_STICKY_SECONDS}`;
    throw new RouterConfigError("alb.stickinessConfig.durationSeconds", sticky.durationSeconds, detail);
  }
  return settings;
}

interface Actions {
  readonly root: string;
  readonly routes: readonly string[];
  /** The wanted routes, and those to remove. */
  readonly managed: readonly string[];
}

/** A header route copies each weighted path just ahead of it, so that it takes no request meant for another path. */
function withHeaderPaths(rule: IngressRule, { root, routes, managed }: Actions): IngressRule {
  const copiesOf = (path: IngressPath): IngressPath[] =>
    routes.map((name) => ({ ...path, backend: { service: { name, port: { name: USE_ANNOTATION } } } }));
  const paths = (rule.http?.paths ?? [])
    .filter((path) => !managed.includes(actionOf(path) ?? ""))
    .flatMap((path) => (actionOf(path) === root ? [...copiesOf(path), path] : path));
  return withPaths(rule, paths);
}

function pathsOf({ spec }: Ingress): IngressPath[] {
  return spec.rules?.flatMap(({ http }) => http?.paths ?? []) ?? [];
}

function configError({ field, ingress }: Site, detail: string): RouterConfigError {
  return new RouterConfigError(field, ingress.metadata.name, detail);
}
