import { namespaceOf } from "@slipway/resources";
import { allVerified } from "../router.ts";
import type { GatewayRoute, ParentRef } from "./kinds.ts";

/**
 * Whether every gateway that reports on the route has accepted its current generation. Undefined if none reports.
 *
 * `needsBackends` is false while all requests go to stable. A canary without pods can leave the references
 * unresolved, and that must not keep an abort from finishing.
 */
export function isAccepted(route: GatewayRoute, needsBackends: boolean): boolean | undefined {
  const idOf = ({ namespace = namespaceOf(route), name, sectionName = "" }: ParentRef): string =>
    `${namespace}/${name}/${sectionName}`;
  const parents = new Set(route.spec.parentRefs?.map(idOf));

  const results = (route.status?.parents ?? []).flatMap(({ parentRef, conditions = [] }) => {
    const [accepted, resolved] = ["Accepted", "ResolvedRefs"].map((wanted) =>
      conditions.find(({ type }) => type === wanted),
    );
    // A former parent's report can linger, and policy controllers add reports of their own.
    if (!parents.has(idOf(parentRef)) || accepted?.observedGeneration === undefined) return [];
    const isCurrent = accepted.status === "True" && accepted.observedGeneration === route.metadata.generation;
    return [isCurrent && (!needsBackends || resolved?.status === "True")];
  });
  return allVerified(results);
}

/** Why a route is not accepted, from its gateways' conditions. */
export function rejectionMessage({ metadata, status }: GatewayRoute): string {
  const [rejection] = (status?.parents ?? []).flatMap(({ parentRef, conditions = [] }) =>
    conditions
      .filter(({ type, status }) => ["Accepted", "ResolvedRefs"].includes(type) && status !== "True")
      .filter(({ observedGeneration }) => observedGeneration === metadata.generation)
      .map(
        ({ type, reason, message }) =>
          `is refused by Gateway ${parentRef.name}: ${type} is false (${message || reason})`,
      ),
  );
  return rejection ?? "has not been accepted by its gateway since it last changed";
}
