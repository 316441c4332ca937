// The conditions of a header route's rule. The ALB requires every condition of a rule, and any one value of a condition.
import type { HeaderRoute, Ingress, IngressPath } from "@slipway/resources";
import { z } from "zod";
import type { ValidationError } from "../router.ts";
import { parsedJson } from "../shared/managed-items.ts";
import { actionOf } from "./actions.ts";

/** AWS's limits. One rule over a limit stops the controller from updating the whole load balancer. */
const MOST = { valuesInRule: 5, valuesInCondition: 3, wildcardsInRule: 6, nameLength: 40, valueLength: 128 };
/** The name is a Service's in the path, and follows `conditions.` in an annotation's name of 63 characters. */
const ROUTE_NAME = /^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$/;

export interface HeaderCondition {
  readonly name: string;
  readonly values: readonly string[];
}

/** The controller reads keys in any case. */
const anyCase = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> =>
  z
    .record(z.string(), z.unknown())
    .transform((fields): unknown =>
      Object.fromEntries(Object.entries(fields).map(([key, value]) => [key.toLowerCase(), value])),
    )
    .pipe(z.object(shape));

const config = anyCase({
  httpheadername: z.string().nullish(),
  values: z.array(z.unknown()).nullish(),
  regexvalues: z.array(z.string()).nullish(),
});
const conditions = z.array(z.record(z.string(), z.unknown()));

export type Conditions = z.infer<typeof conditions>;

/** Undefined if the annotation holds something else. */
export function conditionsIn(annotation: string | undefined): Conditions | undefined {
  return conditions.safeParse(parsedJson(annotation ?? "[]")).data;
}

/** The base rule's conditions, and the route's headers. */
export function withHeaders(base: Conditions, route: HeaderRoute): Conditions {
  return [
    ...base,
    ...headersOf(route).map(({ name, values }) => ({
      field: "http-header",
      httpHeaderConfig: { httpHeaderName: name, values },
    })),
  ];
}

export function headersIn(all: Conditions): HeaderCondition[] {
  return configsIn(all).flatMap(({ httpheadername: name, values }) =>
    name ? [{ name, values: (values ?? []).map(String) }] : [],
  );
}

export function* headerRouteErrors(path: string, route: HeaderRoute): Iterable<ValidationError> {
  const field = `${path}.setHeaderRoute`;
  if (route.match?.length && !ROUTE_NAME.test(route.name ?? "")) {
    const detail = "ALB needs a name that could be a Service's, of at most 52 characters";
    yield { field: `${field}.name`, value: route.name, detail };
  }
  for (const [index, { headerName, headerValue: value }] of (route.match ?? []).entries()) {
    const at = `${field}.match[${index}]`;
    if (headerName.length > MOST.nameLength || /[*?]|^host$/i.test(headerName)) {
      const detail = `ALB needs a name of at most ${MOST.nameLength} characters, without wildcards, and other than Host`;
      yield { field: `${at}.headerName`, value: headerName, detail };
    }
    if (value.exact === undefined)
      yield { field: `${at}.headerValue`, value, detail: "ALB supports only exact" };
    else if (value.exact === "" || value.exact.length > MOST.valueLength)
      yield { field: `${at}.headerValue`, value, detail: `ALB needs 1 to ${MOST.valueLength} characters` };
  }
  for (const { name, values } of headersOf(route))
    if (values.length > MOST.valuesInCondition) {
      const detail = `ALB allows at most ${MOST.valuesInCondition} values for one header`;
      yield { field: `${field}.match`, value: name, detail };
    }
}

/** Why AWS would refuse these conditions on one of the paths that lead to the action `root`, if it would. */
export function exceededLimit({ spec }: Ingress, root: string, all: Conditions): string | undefined {
  const configs = configsIn(all);
  const regexes = configs.flatMap(({ regexvalues }) => regexvalues ?? []);
  const own = configs.flatMap(({ values }) => values ?? []);
  for (const { host, http } of spec.rules ?? [])
    for (const path of http?.paths.filter((each) => actionOf(each) === root) ?? []) {
      const values = [...(host ? [host] : []), ...patternsOf(path), ...own];
      const count = values.length + regexes.length;
      const wildcards = JSON.stringify(values).replaceAll(/[^*?]/g, "").length;
      const rule = `its rule for ${host ?? ""}${path.path ?? ""} would have`;
      const parts = "counting the host, the path and the conditions of the weighted rule";
      if (count > MOST.valuesInRule)
        return `${rule} ${count} condition values, ${parts}, and AWS allows ${MOST.valuesInRule}`;
      if (wildcards > MOST.wildcardsInRule)
        return `${rule} ${wildcards} wildcards, ${parts}, and AWS allows ${MOST.wildcardsInRule}`;
    }
  return undefined;
}

/** Values for one header are alternatives, so they share a condition. Header names have no case. */
function headersOf({ match = [] }: HeaderRoute): HeaderCondition[] {
  const byName = new Map<string, HeaderCondition>();
  for (const { headerName, headerValue } of match) {
    const { name, values } = byName.get(headerName.toLowerCase()) ?? { name: headerName, values: [] };
    byName.set(headerName.toLowerCase(), {
      name,
      values: [...new Set([...values, headerValue.exact ?? ""])],
    });
  }
  return [...byName.values()];
}

function configsIn(all: Conditions): z.infer<typeof config>[] {
  return all.flatMap((condition) =>
    Object.values(condition).flatMap((each) => config.safeParse(each).data ?? []),
  );
}

/** The controller matches a prefix with two patterns: the path itself, and all below it. */
function patternsOf({ path, pathType }: IngressPath): string[] {
  if (!path) return [];
  if (pathType !== "Prefix") return [path];
  const bare = path.replace(/\/$/, "");
  return bare === "" ? ["/*"] : [bare, `${bare}/*`];
}
