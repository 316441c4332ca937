import { patch } from "@slipway/cluster/writes";
import { sameJson } from "@slipway/kube";
import { Ingress, type IngressPath, type IngressRule } from "@slipway/resources";
import { type Change, RouterConfigError, type Split } from "../router.ts";
import { managedItemsOf, parsedJson } from "../shared/managed-items.ts";
import { withInFront } from "../shared/precedence.ts";
import { actionOf, forward, headerConditions, USE_ANNOTATION } from "./actions.ts";
import {
  annotationsByRollout,
  ARGO_RECORD,
  headerRoutesAmong,
  ingressPatch,
  OUR_RECORD,
  recording,
  reverted,
  withPaths,
} from "./annotations.ts";
import { type AlbRouting, settingsOf } from "./settings.ts";

const DEFAULT_PREFIX = "alb.ingress.kubernetes.io";
const MAX_STICKY_SECONDS = 7 * 24 * 3600;

export function planIngress(split: Split, ingress: Ingress, field: string): Change[] {
  const { owner, routing, stable, canary } = split;
  const { name, annotations: before = {} } = ingress.metadata;
  const configError = (detail: string): RouterConfigError => new RouterConfigError(field, name, detail);
  const root = settingsOf(routing)?.rootService || stable.serviceName;
  const listed = (routing.managedRoutes ?? []).map((route) => route.name);
  if (listed.includes(root))
    throw new RouterConfigError(
      "managedRoutes",
      root,
      "a managed route cannot be named like the weighted action",
    );
  if (!ingress.spec.rules?.some(({ http }) => http?.paths.some((path) => actionOf(path) === root)))
    throw configError(
      `ingress \`${name}\` has no rules using service ${root} backend with the port name ${USE_ANNOTATION}`,
    );

  const broken = [OUR_RECORD, ARGO_RECORD].find((record) => managedItemsOf(ingress, record) === undefined);
  if (broken !== undefined) throw configError(`its annotation ${broken} is not a JSON object of lists`);
  const byRollout = annotationsByRollout(ingress);
  const wanted = wantedAnnotations(split, root);
  for (const [rollout, keys] of byRollout) {
    const taken = rollout === owner.name ? undefined : keys.find((key) => wanted.has(key));
    if (taken !== undefined) throw configError(`its annotation ${taken} is managed by Rollout "${rollout}"`);
  }

  const held = byRollout.get(owner.name) ?? [];
  const asStored = ([key, json]: [string, string]): [string, string | undefined] => [
    key,
    sameJson(parsedJson(before[key]), parsedJson(json)) ? before[key] : json,
  ];
  const annotations = {
    ...reverted(ingress, held),
    ...Object.fromEntries([...wanted].map(asStored)),
    ...recording(ingress, owner.name, [...wanted.keys()]),
  };
  const routes = headerRoutesAmong([...wanted.keys()]);
  const managed = [...routes, ...headerRoutesAmong(held)];
  const rules = ingress.spec.rules.map((rule) => withHeaderPaths(rule, { root, routes, managed }));

  const change = ingressPatch(ingress, annotations, rules);
  if (change === undefined) return [];
  const message = `Updating Ingress \`${name}\` to desiredWeight '${canary.weight}'`;
  return [
    {
      write: patch(Ingress, ingress, change),
      event: { type: "Normal", reason: "PatchingALBIngress", message },
    },
  ];
}

function wantedAnnotations(split: Split, root: string): Map<string, string> {
  const { stable, canary, additional, managedRoutes, routing } = split;
  const { annotationPrefix, servicePort, stickinessConfig } = checked(settingsOf(routing));
  const prefix = annotationPrefix || DEFAULT_PREFIX;
  const wanted = new Map([
    [`${prefix}/actions.${root}`, forward([canary, ...additional, stable], servicePort, stickinessConfig)],
  ]);
  for (const route of managedRoutes) {
    if (!("setHeaderRoute" in route))
      throw new RouterConfigError("alb", route.setMirrorRoute.name, "ALB cannot mirror requests");
    const { name } = route.setHeaderRoute;
    wanted.set(
      `${prefix}/actions.${name}`,
      forward([{ ...canary, weight: 100 }], servicePort, stickinessConfig),
    );
    wanted.set(`${prefix}/conditions.${name}`, headerConditions(route.setHeaderRoute));
  }
  return wanted;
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

/** A header route copies the weighted paths, so that it takes no request meant for another host or path. */
function withHeaderPaths(rule: IngressRule, { root, routes, managed }: Actions): IngressRule {
  const paths = rule.http?.paths ?? [];
  const isWeighted = (path: IngressPath): boolean => actionOf(path) === root;
  const isManaged = (path: IngressPath): boolean => managed.includes(actionOf(path) ?? "");
  const wanted = routes.flatMap((name) =>
    paths
      .filter(isWeighted)
      .map((path) => ({ ...path, backend: { service: { name, port: { name: USE_ANNOTATION } } } })),
  );
  return withPaths(rule, withInFront(paths, wanted, { isManaged, isWeighted }));
}
