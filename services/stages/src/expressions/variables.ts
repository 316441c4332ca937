import { type Environment, shallowTypeOf, toValue, type Value } from "@slipway/expr";

/** Adds variables that are given as JSON. Numbers are floats, and bigints ints. */
export function withVariables<E extends Environment>(
  base: E,
  variables: Readonly<Record<string, unknown>>,
  valueOf: (data: unknown) => Value = toValue,
): E {
  const added = Object.entries(variables).map(([name, data]) => {
    const value = valueOf(data);
    return [name, { type: shallowTypeOf(value), value }] as const;
  });
  return { ...base, variables: { ...base.variables, ...Object.fromEntries(added) } };
}
