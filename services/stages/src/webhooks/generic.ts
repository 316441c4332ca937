import { define, type Environment, ExprError, parameters, Struct, toValue, types } from "@slipway/expr";
import { z } from "zod";
import { evaluateBare } from "../expressions/index.ts";
import { render } from "../expressions/template.ts";
import { normalizeChartUrl, normalizeGitUrl, normalizeImageUrl } from "../model/repository-urls.ts";
import type { Action, Target } from "../reconcilers/project-configs/actions.ts";
import { type Delivery, type FilledTarget, payloadOf, RequestError, type Selection } from "./delivery.ts";

const functions = {
  normalizeGit: define([parameters.text], types.ANY, ([url]) => normalizeGitUrl(url)),
  normalizeImage: define([parameters.text], types.ANY, ([url]) => normalizeImageUrl(url)),
  normalizeChart: define([parameters.text], types.ANY, ([url]) => normalizeChartUrl(url)),
};

/** Knowing the address is the proof. */
export function fromAnySender(delivery: Delivery, actions: readonly Action[], now: number): Selection {
  try {
    const environment = {
      functions,
      now,
      variables: { request: { type: types.ANY, value: requestOf(delivery) } },
    };
    const targets = actions
      .filter(({ whenExpression }) => holds(whenExpression, environment))
      .flatMap(({ targetSelectionCriteria }) => targetSelectionCriteria)
      .map((criteria) => filled(criteria, environment));
    return { kind: "targets", targets };
  } catch (error) {
    throw error instanceof ExprError ? new RequestError(422, error.message) : error;
  }
}

function requestOf({ headers, query, body }: Delivery): Struct {
  const valuesOf = (name: string): readonly string[] =>
    (Object.hasOwn(headers, name.toLowerCase()) && headers[name.toLowerCase()]) || [];
  const methods = {
    header: (name: string) => valuesOf(name)[0] ?? "",
    headers: valuesOf,
    params: (name: string) => new URLSearchParams(query).get(name) ?? "",
  };
  return new Struct({ body: toValue(body.length === 0 ? {} : payloadOf(body, z.unknown())) }, { methods });
}

function holds(expression: string | undefined, environment: Environment): boolean {
  const outcome = expression?.trim() ? evaluateBare(expression, {}, environment) : true;
  if (typeof outcome !== "boolean") throw new ExprError("whenExpression must give true or false");
  return outcome;
}

function filled(criteria: Target, environment: Environment): FilledTarget {
  function fill(template: string): string {
    const { value, text: untyped = "" } = render(template, environment);
    return typeof value === "string" ? value : untyped;
  }
  const { matchLabels, matchExpressions } = criteria.labelSelector;
  const name = criteria.name ? fill(criteria.name) : undefined;
  const selector = {
    matchLabels: Object.fromEntries(Object.entries(matchLabels).map(([key, value]) => [key, fill(value)])),
    matchExpressions: matchExpressions.map((each) => ({ ...each, values: each.values.map(fill) })),
  };
  const urls = criteria.indexSelector.matchIndices.map(({ operator, value }) => ({
    url: fill(value),
    isWanted: operator !== "NotEqual",
  }));
  return { name, selector, urls };
}
