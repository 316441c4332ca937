import { type KubeObject, namespaceOf, refOf } from "@slipway/resources";
import type { CleanupRule, Manager } from "@slipway/routers";

export function managersOf(object: KubeObject, rule: CleanupRule): Manager[] {
  return rule
    .managersOf(object)
    .map((name) => (name.includes("/") ? refOf(name) : { namespace: namespaceOf(object), name }));
}
