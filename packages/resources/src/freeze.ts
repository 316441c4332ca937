import type { KubeObject } from "./object.ts";

/** On a Rollout or a Stage. Its value says why. */
export const FROZEN_ANNOTATION = "slipway/frozen";

/** The message for a frozen object. Undefined if it is not frozen. */
export function freezeOf({ metadata }: KubeObject): string | undefined {
  const why = metadata.annotations?.[FROZEN_ANNOTATION];
  return why === undefined ? undefined : `frozen${why && `: ${why.slice(0, 1024)}`}`;
}
