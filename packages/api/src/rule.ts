import type { Kind, ServiceName } from "@slipway/resources";

/** A Kubernetes RBAC permission. Without a name it covers the whole collection; without a namespace, the whole cluster. */
export interface Right {
  readonly verb: string;
  readonly kind: Kind;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

export type Requirement =
  | { readonly allOf: readonly Right[]; readonly orService?: ServiceName }
  | { readonly anyOf: readonly Right[] }
  | { readonly services: readonly ServiceName[] };

/** What a caller needs for one method. Throws for a request that does not name the object of the right. */
export type Rule<Request = unknown> = (request: Request) => Requirement;

/** Finds the rule of the method at a gRPC path. Throws for a method without one. */
export type Rules = (path: string) => Rule;

export const onlyAuthentication: Rule = () => ({ allOf: [] });
