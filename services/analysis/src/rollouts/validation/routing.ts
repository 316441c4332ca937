// The checks of a route that need only the Rollout. The traffic service checks the objects that it names.
import type { CanaryStrategy, Rollout, Step, TextMatch } from "@slipway/resources";
import {
  findRouter,
  hasBothPairs,
  type RouterFeature,
  ROUTERS,
  routersFor,
  routersIn,
} from "@slipway/routers";
import { stepsOf } from "../spec.ts";
import { invalid, missing, type ValidationErrors } from "./errors.ts";
import type { PatternVerdict } from "./patterns.ts";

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

function* managedRouteErrors(path: string, step: Step, canary: CanaryStrategy): ValidationErrors {
  const { setHeaderRoute, setMirrorRoute } = step;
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

  for (const { field, match } of textMatchesIn(path, step))
    if (Object.keys(match).length !== 1)
      yield invalid(field, match, "must have exactly one of exact, prefix and regex");
  const { percentage = 100 } = setMirrorRoute ?? {};
  if (percentage < 0 || percentage > 100)
    yield invalid(`${path}.${key}.percentage`, percentage, "must be between 0 and 100");
}

function* serviceErrors(path: string, canary: CanaryStrategy): ValidationErrors {
  const { trafficRouting, pingPong, stableService, canaryService } = canary;
  if (pingPong) {
    if (!hasBothPairs(canary)) yield* featureErrors(`${path}.pingPong`, "pingPong", canary);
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

function* textMatchesIn(
  path: string,
  { setHeaderRoute, setMirrorRoute }: Step,
): Generator<{ field: string; match: TextMatch }> {
  for (const [index, { headerValue }] of (setHeaderRoute?.match ?? []).entries())
    yield { field: `${path}.setHeaderRoute.match[${index}].headerValue`, match: headerValue };
  for (const [index, { method, path: uri, headers }] of (setMirrorRoute?.match ?? []).entries()) {
    const field = `${path}.setMirrorRoute.match[${index}]`;
    for (const [part, match] of Object.entries({ method, path: uri }))
      if (match) yield { field: `${field}.${part}`, match };
    for (const match of Object.values(headers ?? {})) yield { field: `${field}.headers`, match };
  }
}

function regexesIn(rollout: Rollout): { field: string; regex: string }[] {
  return stepsOf(rollout)
    .flatMap((step, index) => [...textMatchesIn(`spec.strategy.canary.steps[${index}]`, step)])
    .flatMap(({ field, match: { regex } }) =>
      regex === undefined ? [] : { field: `${field}.regex`, regex },
    );
}

/** The input of `findInvalidPatterns`. */
export function patternsIn(rollout: Rollout): string[] {
  return [...new Set(regexesIn(rollout).map(({ regex }) => regex))];
}

export function* patternErrors(rollout: Rollout, verdict: PatternVerdict): ValidationErrors {
  if ("error" in verdict)
    return yield invalid(
      "spec.strategy.canary.steps",
      `${patternsIn(rollout).length} patterns`,
      verdict.error,
    );
  for (const { field, regex } of regexesIn(rollout))
    if (verdict.invalid.has(regex)) yield invalid(field, regex, "is not a valid RE2 pattern");
}
