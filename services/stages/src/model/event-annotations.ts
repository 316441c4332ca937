import { KARGO_GROUP, type StringMap } from "@slipway/resources";

/** Kargo's annotations on an Event, for the facts that are known. */
export function eventAnnotations(facts: Readonly<Record<string, string | undefined>>): StringMap {
  return Object.fromEntries(
    Object.entries(facts).flatMap(([name, value]) =>
      value ? [[`event.${KARGO_GROUP}/${name}`, value]] : [],
    ),
  );
}
