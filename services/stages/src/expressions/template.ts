import { ExprError, type Key, types, type Value } from "@slipway/expr";
import type { Variable } from "@slipway/resources";
import { storedValue } from "./artifacts.ts";
import { retype, splitEnding } from "./retype.ts";
import { NilInTextError, spliced, textFunctions } from "./text.ts";
import { evaluateTracked, type TemplateEnvironment } from "./secret-tracking.ts";

export type { TemplateEnvironment };

export interface Rendered {
  readonly value: unknown;
  /** The string before it was re-typed. Absent for nil, which no field should take for the word `null`. */
  readonly text?: string;
}

const OPENING = /\$\{[{%]/;

export function hasExpression(text: string): boolean {
  return OPENING.test(text);
}

/** Evaluates each `${{ }}` and `${% %}` in the text, and re-types the result where that loses nothing. Throws `ExprError`. */
export function renderTemplate(text: string, environment: TemplateEnvironment): unknown {
  return losslessValue(render(text, environment));
}

export function render(template: string, base: TemplateEnvironment): Rendered {
  if (!hasExpression(template)) return { value: template, text: template };

  const meanings = new Map<string, string>();
  const functions = { ...base.functions, ...textFunctions(meanings) };
  const environment = { ...base, functions };
  const parts = [...partsOf(template)];
  const isAlone = parts.length === 2 && parts.every(({ literal }) => literal.trim() === "");
  let text = "";
  for (const { literal, expression } of parts) {
    const value = expression === undefined ? "" : valueOf(expression, environment);
    if (value === null && isAlone) return { value };
    if (value === null)
      throw new NilInTextError(`${oneLine(expression)} is nil, and cannot be part of a text`);
    text += literal + spliced(value);
  }

  const [line, ending] = splitEnding(text);
  return { value: meanings.get(text) ?? meanings.get(line)?.concat(ending) ?? retype(text), text };
}

/** Each stretch of plain text, with the expression that follows it. Throws `ExprError`. */
export function* partsOf(template: string): Generator<{ literal: string; expression?: string }> {
  let rest = template;
  for (let start = rest.search(OPENING); start >= 0; start = rest.search(OPENING)) {
    const closing = rest[start + 2] === "%" ? "%}" : "}}";
    const end = rest.indexOf(closing, start + 3);
    if (end < 0) throw new ExprError(`${rest.slice(start, start + 3)} is never closed by ${closing}`);
    yield { literal: rest.slice(0, start), expression: rest.slice(start + 3, end).trim() };
    rest = rest.slice(end + closing.length);
  }
  yield { literal: rest };
}

/** A variable that would be text with nil in it is an error only where it is read: an earlier step may have no use for it. */
class Variables extends Map<Key, Value> {
  readonly errors = new Map<Key, string>();

  override get(name: Key): Value | undefined {
    const error = this.errors.get(name);
    if (error !== undefined) throw new NilInTextError(error);
    return super.get(name);
  }
}

/** Adds to `vars`, in order, so that each sees the earlier ones. */
export function withVars<E extends TemplateEnvironment>(base: E, vars: readonly Variable[] = []): E {
  const earlier = base.variables?.["vars"]?.value;
  const values = new Variables(earlier instanceof Map ? earlier : []);
  for (const [name, error] of earlier instanceof Variables ? earlier.errors : [])
    values.errors.set(name, error);
  const environment = { ...base, variables: { ...base.variables, vars: { type: types.MAP, value: values } } };
  for (const { name, value = "" } of vars) {
    try {
      values.set(name, storedValue(renderTemplate(value, environment)));
      values.errors.delete(name);
    } catch (error) {
      if (!(error instanceof NilInTextError)) throw error;
      values.delete(name);
      values.errors.set(name, error.message);
    }
  }
  return environment;
}

/** As a number, the tag `1.10` or the commit `0123456` would be written back as another one, so they stay text. */
export function losslessValue({ value, text }: Rendered): unknown {
  const written = text?.trim();
  const isScalar = typeof value === "number" || typeof value === "boolean";
  return isScalar && String(value) !== written ? written : value;
}

function valueOf(source: string, environment: TemplateEnvironment): Value {
  try {
    return evaluateTracked(source, environment);
  } catch (error) {
    if (error instanceof ExprError) error.message = `cannot evaluate ${oneLine(source)}: ${error.message}`;
    throw error;
  }
}

function oneLine(source = ""): string {
  return source.replace(/\s+/g, " ");
}
