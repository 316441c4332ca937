import type { Service } from "@slipway/resources";
import type { PodSelector } from "../router.ts";

/** For a Service that both sides get their requests through. */
export function selectorOf({ metadata, spec }: Service): PodSelector {
  return { source: `Service "${metadata.name}"`, labels: spec.selector ?? {}, isStable: true };
}
