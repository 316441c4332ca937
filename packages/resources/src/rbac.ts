import type { Kind } from "./kind.ts";
import type { KubeObject } from "./object.ts";

export const RBAC = "rbac.authorization.k8s.io";

export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[];
}

export interface Role extends KubeObject {
  readonly rules?: readonly Rule[];
}

export interface RoleSubject {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly apiGroup?: string;
}

export interface RoleBinding extends KubeObject {
  readonly roleRef?: { readonly apiGroup: string; readonly kind: string; readonly name: string };
  readonly subjects?: readonly RoleSubject[];
}

const inNamespace = { group: RBAC, version: "v1", namespaced: true };

export const Role: Kind<Role> = { ...inNamespace, kind: "Role", plural: "roles" };
export const RoleBinding: Kind<RoleBinding> = { ...inNamespace, kind: "RoleBinding", plural: "rolebindings" };

export function allow(verbs: readonly string[], kinds: readonly Kind[], subresource?: string): Rule[] {
  return [...new Set(kinds.map(({ group }) => group))].map((group) => ({
    apiGroups: [group],
    resources: [...new Set(kinds.filter((kind) => kind.group === group).map(({ plural }) => plural))].map(
      (plural) => (subresource === undefined ? plural : `${plural}/${subresource}`),
    ),
    verbs,
  }));
}
