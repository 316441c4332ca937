// The checks of a route that need only the Rollout. The traffic service checks the objects that it names.
import type { CanaryStrategy, Rollout, Step, TextMatch } from "@slipway/resources";
import { findRouter, type RouterFeature, ROUTERS, routersFor, routersIn } from "@slipway/routers";
import { RE2JS } from "re2js";
import { invalid, missing, type ValidationErrors } from "./errors.ts";

export function* routingErrors(path: string, rollout: Rollout, canary: CanaryStrategy): ValidationErrors {
  const { trafficRouting, scaleDownDelaySeconds, dynamicStableScale, pingPong } = canary;
  if (trafficRouting === undefined) {
    const needRouting = {
      scaleDownDelaySeconds,
      dynamicStableScale: dynamicStableScale || undefined,
      pingPong,
    };
    for (const [key, value] of Object.entries(needRouting)) {
      if (value !== undefined)
        yield invalid(`${path}.${key}`, value, `Canary ${key} can only be used with traffic routing`);
    }
    return;
  }

  for (const router of routersIn(trafficRouting).filter((each) => findRouter(each) === undefined)) {
    const detail = `this router is not supported; Slipway drives ${ROUTERS.map(({ name }) => name).join(", ")}`;
    yield invalid(`${path}.trafficRouting.${router.field}`, router.name, detail);
  }
  const { maxTrafficWeight = 100 } = trafficRouting;
  if (maxTrafficWeight < 1)
    yield invalid(`${path}.trafficRouting.maxTrafficWeight`, maxTrafficWeight, "must be at least 1");
  if (maxTrafficWeight !== 100)
    yield* featureErrors(`${path}.trafficRouting.maxTrafficWeight`, "maxTrafficWeight", canary);
  if (dynamicStableScale && scaleDownDelaySeconds !== undefined) {
    yield invalid(
      `${path}.dynamicStableScale`,
      true,
      "Canary dynamicStableScale cannot be used with scaleDownDelaySeconds",
    );
  }
  yield* serviceErrors(path, canary);
  for (const router of routersFor(trafficRouting)) yield* router.validate?.(rollout, canary) ?? [];
}

/** Every router gets the same route, so each must be able to carry all of it. */
export function* featureErrors(
  field: string,
  feature: RouterFeature,
  { trafficRouting }: CanaryStrategy,
): ValidationErrors {
  for (const { name, features } of routersFor(trafficRouting)) {
    if (!features.includes(feature)) yield invalid(field, name, `this router does not support ${feature}`);
  }
}

export function* routeStepErrors(path: string, step: Step, canary: CanaryStrategy): ValidationErrors {
  yield* managedRouteErrors(path, step, canary);
  for (const router of routersFor(canary.trafficRouting)) yield* router.validateStep?.(path, step) ?? [];
}

function* managedRouteErrors(
  path: string,
  { setHeaderRoute, setMirrorRoute }: Step,
  canary: CanaryStrategy,
): ValidationErrors {
  const route = setHeaderRoute ?? setMirrorRoute;
  if (route === undefined) return;
  const key = setHeaderRoute ? "setHeaderRoute" : "setMirrorRoute";
  const { name = "" } = route;
  const { trafficRouting } = canary;
  if (routersIn(trafficRouting).length === 0)
    yield invalid(`${path}.${key}`, name, "needs a router under trafficRouting");
  yield* featureErrors(`${path}.${key}`, key, canary);
  if (!trafficRouting?.managedRoutes?.some((managed) => managed.name === name)) {
    yield invalid(`${path}.${key}.name`, name, "must be listed in trafficRouting.managedRoutes");
  }

  for (const [index, { headerValue }] of (setHeaderRoute?.match ?? []).entries())
    yield* matchErrors(`${path}.${key}.match[${index}].headerValue`, headerValue);
  for (const [index, { method, path: uri, headers }] of (setMirrorRoute?.match ?? []).entries()) {
    for (const [part, match] of Object.entries({ method, path: uri }))
      if (match) yield* matchErrors(`${path}.${key}.match[${index}].${part}`, match);
    for (const match of Object.values(headers ?? {}))
      yield* matchErrors(`${path}.${key}.match[${index}].headers`, match);
  }
  const { percentage = 100 } = setMirrorRoute ?? {};
  if (percentage < 0 || percentage > 100)
    yield invalid(`${path}.${key}.percentage`, percentage, "must be between 0 and 100");
}

function* serviceErrors(path: string, canary: CanaryStrategy): ValidationErrors {
  const { trafficRouting, pingPong, stableService, canaryService } = canary;
  if (pingPong) {
    yield* featureErrors(`${path}.pingPong`, "pingPong", canary);
    for (const [key, name] of Object.entries(pingPong))
      if (name === "") yield missing(`${path}.pingPong.${key}`);
    return;
  }
  const routers = routersFor(trafficRouting);
  const allSelectPods =
    routers.length > 0 && routers.every((router) => router.selectsPods?.(trafficRouting ?? {}));
  if ((stableService && canaryService) || allSelectPods) return;
  yield invalid(
    `${path}.${stableService ? "canaryService" : "stableService"}`,
    "",
    "Canary service and Stable service must to be set to use Traffic Routing",
  );
}

function* matchErrors(field: string, match: TextMatch): ValidationErrors {
  if (Object.keys(match).length !== 1)
    yield invalid(field, match, "must have exactly one of exact, prefix and regex");
  try {
    if (match.regex !== undefined) RE2JS.compile(match.regex);
  } catch {
    yield invalid(`${field}.regex`, match.regex, "is not a valid RE2 pattern");
  }
}
