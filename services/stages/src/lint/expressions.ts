// Finds the names in a manifest's expressions that stand for nothing. Most would be nil or empty when a Promotion runs.
import { ExprError, type Reference, referencesIn } from "@slipway/expr";
import {
  ConfigMap,
  dotted,
  errorAt,
  type Finding,
  findingsUnlessListed,
  intendedName,
  type Kind,
  type Path,
  referenceFindings,
  type RelatedObjects,
  Secret,
  stringsIn,
  Warehouse,
  warningAt,
} from "@slipway/resources";
import { STEP_FUNCTIONS } from "../expressions/step-environment.ts";
import { partsOf } from "../expressions/template.ts";

/** What the expressions in one part of a manifest can see. */
export interface Visible {
  readonly ctx: object;
  readonly vars: readonly string[];
  /** False where a Stage or a task that is not at hand may declare more. */
  readonly hasAllVars: boolean;
  /** Absent outside a step. */
  readonly steps?: { readonly earlier: readonly string[]; readonly isTask: boolean };
}

export interface Surroundings {
  readonly related: RelatedObjects;
  readonly namespace: string | undefined;
}

const VARIABLES = ["ctx", "vars", "secrets"];
const STEP_VARIABLES = ["outputs", "task", "stepMetas"];

export async function* expressionFindings(
  value: unknown,
  path: Path,
  visible: Visible,
  surroundings: Surroundings,
): AsyncGenerator<Finding> {
  const found: [field: string, Reference][] = [];
  for (const [at, text] of stringsIn(value, path)) {
    try {
      for (const { expression } of partsOf(text))
        for (const reference of expression === undefined ? [] : referencesIn(expression))
          found.push([dotted(at), reference]);
    } catch (error) {
      if (!(error instanceof ExprError)) throw error;
      yield errorAt(dotted(at), error.message);
    }
  }

  // A step's `if` guards its config too.
  const guarded = new Set(
    found.flatMap(([, each]) => (each.isGuarded ? keyOf(each.name, each.path[0]) : [])),
  );
  for (const [field, each] of found) {
    const isGuarded = guarded.has(keyOf(each.name, each.path[0])) || guarded.has(keyOf(each.name));
    const reference = { ...each, isGuarded };
    yield* reference.kind === "call"
      ? callFindings(field, reference, visible)
      : variableFindings(field, reference, visible);
    yield* objectFindings(field, reference, surroundings);
  }
}

function keyOf(name: string, key = ""): string {
  return `${name} ${key}`;
}

function hint(name: string, known: readonly string[], prefix = ""): string {
  const intended = intendedName(name, known);
  return intended === undefined ? "" : `; did you mean ${prefix}${intended}?`;
}

function* callFindings(field: string, { name, path }: Reference, { steps }: Visible): Generator<Finding> {
  if (!STEP_FUNCTIONS.includes(name))
    yield errorAt(field, `unknown function ${name}${hint(name, STEP_FUNCTIONS)}`);
  if (name === "status" && steps) yield* aliasFindings(field, path[0], steps.earlier);
}

function* variableFindings(field: string, reference: Reference, visible: Visible): Generator<Finding> {
  const { name, path } = reference;
  const { steps } = visible;
  if (name === "ctx") yield* ctxFindings(field, path, visible.ctx);
  else if (name === "vars") yield* varFindings(field, reference, visible);
  else if (name === "secrets") return;
  else if (!STEP_VARIABLES.includes(name))
    yield errorAt(field, `unknown name ${name}${hint(name, [...VARIABLES, ...STEP_VARIABLES])}`);
  else if (steps === undefined) yield errorAt(field, `only a step can read ${name}`);
  // Inside a task, `outputs` and `stepMetas` are those of the Stage that calls it.
  else if (name !== "task" && !steps.isTask) yield* aliasFindings(field, path[0], steps.earlier);
  else if (name === "task" && steps.isTask && path[0] === "outputs")
    yield* aliasFindings(field, path[1], steps.earlier);
}

function* ctxFindings(field: string, path: readonly string[], ctx: object): Generator<Finding> {
  let [at, value]: [string, unknown] = ["ctx.", ctx];
  for (const key of path) {
    const known = new Map<string, unknown>(typeof value === "object" && value ? Object.entries(value) : []);
    if (!known.has(key))
      return yield errorAt(field, `there is no ${at}${key}${hint(key, [...known.keys()], at)}`);
    [at, value] = [`${at}${key}.`, known.get(key)];
  }
}

function* varFindings(
  field: string,
  { path: [name], isGuarded }: Reference,
  { vars, hasAllVars }: Visible,
): Generator<Finding> {
  if (name === undefined || vars.includes(name)) return;
  const intended = hint(name, vars, "vars.");
  const message = `vars.${name} is not declared before this${intended}`;
  if (hasAllVars && !isGuarded) yield errorAt(field, message);
  else if (intended || !isGuarded) yield warningAt(field, message);
}

function* aliasFindings(
  field: string,
  alias: string | undefined,
  earlier: readonly string[],
): Generator<Finding> {
  if (alias !== undefined && !earlier.includes(alias.split("::")[0] ?? ""))
    yield warningAt(field, `no earlier step has the alias "${alias}"`);
}

const READ_BY = new Map<string, Kind>([
  ["secret", Secret],
  ["secrets", Secret],
  ["configMap", ConfigMap],
]);

async function* objectFindings(
  field: string,
  { name: reader, path: [name], isGuarded }: Reference,
  { related, namespace }: Surroundings,
): AsyncGenerator<Finding> {
  if (!name) return;
  if (reader === "warehouse") yield* referenceFindings(field, Warehouse, name, related);
  const kind = READ_BY.get(reader);
  if (kind === undefined) return;
  const { objects, isComplete } = await related.read(kind, namespace);
  for (const finding of findingsUnlessListed(field, kind, name, { objects, isComplete }))
    yield isGuarded && isComplete ? { ...finding, severity: "warning" } : finding;
}
