import { namespaceOf } from "@slipway/resources";
import type { Split } from "../router.ts";
import type { BackendRef, GatewayRoute, RouteRule } from "./kinds.ts";

/** An Experiment's Service, with the port that takes its requests. */
export interface ExperimentBackend {
  readonly name: string;
  readonly port: number;
  readonly weight: number;
}

type Sides = Pick<Split, "namespace" | "stable" | "canary">;

/**
 * Tells one Rollout's backends from the rest. Comparing names is not enough: a reference without a namespace means a
 * Service in the route's namespace, which may not be the Rollout's.
 */
export class Backends {
  readonly #split: Sides;
  readonly #routeNamespace: string;

  constructor(split: Sides, route: GatewayRoute) {
    this.#split = split;
    this.#routeNamespace = namespaceOf(route);
  }

  /** The Service of the Rollout's namespace that this refers to, if any. */
  serviceOf({ group = "", kind = "Service", namespace, name }: BackendRef): string | undefined {
    const isLocal = (namespace ?? this.#routeNamespace) === this.#split.namespace;
    return group === "" && kind === "Service" && isLocal ? name : undefined;
  }

  isOwn(ref: BackendRef): boolean {
    const { stable, canary } = this.#split;
    return [stable, canary].some(({ serviceName }) => serviceName === this.serviceOf(ref));
  }

  /** The canary's reference, in a rule that holds both Services. Any other rule has nothing to divide. */
  canaryIn({ backendRefs = [] }: RouteRule): BackendRef | undefined {
    const find = (name: string): BackendRef | undefined =>
      backendRefs.find((ref) => this.serviceOf(ref) === name);
    return find(this.#split.stable.serviceName) && find(this.#split.canary.serviceName);
  }

  /** The rule with the wanted weights. `added` names the Experiments' Services that were put there before. */
  weighted(rule: RouteRule, experiments: readonly ExperimentBackend[], added: readonly string[]): RouteRule {
    const canaryRef = this.canaryIn(rule);
    if (canaryRef === undefined) return rule;
    const { stable, canary } = this.#split;
    const replaced = new Set<string | undefined>([...added, ...experiments.map(({ name }) => name)]);
    const kept = (rule.backendRefs ?? []).flatMap((ref) => {
      const service = this.serviceOf(ref);
      const side = [stable, canary].find(({ serviceName }) => serviceName === service);
      if (side) return [{ ...ref, weight: side.weight }];
      return replaced.has(service) ? [] : [ref];
    });
    return {
      ...rule,
      backendRefs: [...kept, ...experiments.map((experiment) => ({ ...canaryRef, ...experiment }))],
    };
  }
}
