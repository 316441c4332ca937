import type { StringMap } from "./object.ts";

export interface LabelRequirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[] | undefined;
}

export interface LabelSelector {
  readonly matchLabels?: StringMap | undefined;
  readonly matchExpressions?: readonly LabelRequirement[] | undefined;
}

export function selects(selector: LabelSelector, labels: StringMap = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    switch (operator) {
      case "=":
      case "In":
        return value !== undefined && values.includes(value);
      case "NotIn":
        return value === undefined || !values.includes(value);
      case "Exists":
        return value !== undefined;
      case "DoesNotExist":
        return value === undefined;
      default:
        return false;
    }
  });
}

/** The text form that list calls and `/scale` use, sorted as Kubernetes prints it. */
export function formatSelector(selector: LabelSelector): string {
  return requirementsOf(selector)
    .toSorted((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ key, operator, values = [] }) => {
      const list = values.toSorted().join(",");
      switch (operator) {
        case "=":
          return `${key}=${list}`;
        case "Exists":
          return key;
        case "DoesNotExist":
          return `!${key}`;
        default:
          return `${key} ${operator.toLowerCase()} (${list})`;
      }
    })
    .join(",");
}

/** Selects what all of these do. Undefined if none is given. */
export function allOf(...selectors: readonly (LabelSelector | undefined)[]): LabelSelector | undefined {
  const given = selectors.filter((selector) => selector !== undefined);
  return given.length > 1 ? { matchExpressions: given.flatMap(requirementsOf) } : given[0];
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelRequirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({
    key,
    operator: "=",
    values: [value],
  }));
  return [...equalities, ...matchExpressions];
}
