import type { Event } from "@slipway/kube";
import { KARGO_GROUP, Stage, type StringMap } from "@slipway/resources";

/** Kargo's annotations on an Event, for the facts that are known. */
export function eventAnnotations(facts: Readonly<Record<string, string | undefined>>): StringMap {
  return Object.fromEntries(
    Object.entries(facts).flatMap(([name, value]) =>
      value ? [[`event.${KARGO_GROUP}/${name}`, value]] : [],
    ),
  );
}

/** For the timeline: who caused an Event, and the Stage under which it is shown. */
export function attributeEvent({ annotations = {} }: Event): {
  actor: string | undefined;
  parent: { kind: string; name: string } | undefined;
} {
  const stage = annotations[`event.${KARGO_GROUP}/stage-name`];
  return {
    actor: annotations[`event.${KARGO_GROUP}/actor`],
    parent: stage === undefined ? undefined : { kind: Stage.kind, name: stage },
  };
}
