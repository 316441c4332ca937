// Kubernetes' rules of impersonation: the rights that it needs, and the groups that the user then has.
import type { Right } from "@slipway/api/rule";
import type { Impersonation } from "@slipway/kube";
import type { Kind } from "@slipway/resources";

const AUTHENTICATION = "authentication.k8s.io";
const LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const ACCOUNT = new RegExp(`^system:serviceaccount:(${LABEL}):(${LABEL}(?:\\.${LABEL})*)$`);
const [AUTHENTICATED, UNAUTHENTICATED] = ["system:authenticated", "system:unauthenticated"];

export function rightsToImpersonate({ username, uid, groups = [], extra = {} }: Impersonation): Right[] {
  const [, namespace, account] = ACCOUNT.exec(username) ?? [];
  return [
    namespace && account
      ? { ...rightOver("", "serviceaccounts", account), namespace }
      : rightOver("", "users", username),
    ...groups.map((group) => rightOver("", "groups", group)),
    ...(uid ? [rightOver(AUTHENTICATION, "uids", uid)] : []),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((value) => ({ ...rightOver(AUTHENTICATION, "userextras", value), subresource })),
    ),
  ];
}

export function groupsOf({ username, groups: named = [] }: Impersonation): string[] {
  const namespace = ACCOUNT.exec(username)?.[1];
  const groups =
    namespace && named.length === 0
      ? ["system:serviceaccounts", `system:serviceaccounts:${namespace}`]
      : named;
  const implied = username === "system:anonymous" ? UNAUTHENTICATED : AUTHENTICATED;
  const isSettled = groups.includes(implied) || groups.includes(UNAUTHENTICATED);
  return isSettled ? [...groups] : [...groups, implied];
}

function rightOver(group: string, plural: string, name: string): Right {
  const kind: Kind = { group, version: "v1", kind: plural, plural, namespaced: false };
  return { verb: "impersonate", kind, name };
}
