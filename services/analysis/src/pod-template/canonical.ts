import type { PodSpec, PodTemplateSpec } from "@slipway/resources";
import { podTemplate } from "@slipway/resources/layouts";
import { marshal } from "./marshal.ts";

/** The pod spec as Go writes it after decoding it, such as with `resources: {}` and `cpu: "1"`. */
export function canonicalSpec(template: PodTemplateSpec): PodSpec {
  return (JSON.parse(marshal(podTemplate, template, "literal")) as { spec: PodSpec }).spec;
}
