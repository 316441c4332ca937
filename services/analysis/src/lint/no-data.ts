import { ExprError, fieldsReadBy } from "@slipway/expr";
import { type Conditions, outcomeFor } from "../runs/provider-kit/conditions.ts";
import type { Provider } from "../runs/provider-kit/provider.ts";

/** A warning if the conditions would pass on missing data without testing for it. */
export function noDataWarning(provider: Provider | undefined, conditions: Conditions): string | undefined {
  const fields = [conditions.successCondition, conditions.failureCondition].flatMap(
    (condition) => (condition && unlessInvalid(() => fieldsReadBy(condition))) || [],
  );
  const [message] = (provider?.emptyResults?.(fields) ?? []).flatMap(
    (result) => unlessInvalid(() => outcomeFor(conditions, result, Date.now()).message) ?? [],
  );
  return message && `this would pass on nothing, so the measurement is Inconclusive when there is ${message}`;
}

/** A condition that cannot be evaluated does not pass, and another check reports why. */
function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && (error.cause ?? error) instanceof ExprError) return undefined;
    throw error;
  }
}
