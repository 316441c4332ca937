import { isDeepStrictEqual } from "node:util";
import { allow, Promotion, RBAC, Role, RoleBinding, type RoleSubject, Stage } from "@slipway/resources";
import type { DirectSession } from "../direct.ts";
import { printOutcome } from "../outcome.ts";

export interface Grantees {
  readonly toUser?: readonly string[];
  readonly toGroup?: readonly string[];
  readonly toServiceAccount?: readonly string[];
}

export async function grant(
  { client, namespace, format }: DirectSession,
  stage: string,
  grantees: Grantees,
): Promise<void> {
  const wanted = subjectsOf(grantees, namespace);
  if (wanted.length === 0) throw new Error("give --to-user, --to-group or --to-service-account");
  if ((await client.get(Stage, { namespace, name: stage })) === undefined)
    throw new Error(`there is no Stage "${stage}" in Project "${namespace}"`);

  const metadata = { namespace, name: `promote-${stage}` };
  const rules = [
    ...allow(["promote"], [Stage]).map((rule) => ({ ...rule, resourceNames: [stage] })),
    ...allow(["create"], [Promotion]),
  ];
  const roleRef = { apiGroup: RBAC, kind: Role.kind, name: metadata.name };
  const [role, binding] = await Promise.all([client.get(Role, metadata), client.get(RoleBinding, metadata)]);
  // Somebody's own Role of this name could grant much more.
  if (
    (role && !isDeepStrictEqual(role.rules, rules)) ||
    (binding && !isDeepStrictEqual(binding.roleRef, roleRef))
  )
    throw new Error(`the Role or RoleBinding "${metadata.name}" exists, and grants something else`);

  if (role === undefined) await client.create(Role, { metadata, rules });
  const before = binding?.subjects ?? [];
  const subjects = [
    ...before,
    ...wanted.filter((each) => !before.some((old) => isDeepStrictEqual(old, each))),
  ];
  const changed = role === undefined || subjects.length > before.length;
  if (binding === undefined) await client.create(RoleBinding, { metadata, roleRef, subjects });
  else if (changed)
    await client.patch(RoleBinding, metadata, {
      metadata: { resourceVersion: binding.metadata.resourceVersion },
      subjects,
    });
  const message = `${wanted.map(({ name }) => name).join(", ")} may promote to ${stage}`;
  await printOutcome(`rolebinding/${metadata.name}`, { changed, message }, format);
}

function subjectsOf(
  { toUser = [], toGroup = [], toServiceAccount = [] }: Grantees,
  project: string,
): RoleSubject[] {
  return [
    ...toUser.map((name) => ({ apiGroup: RBAC, kind: "User", name })),
    ...toGroup.map((name) => ({ apiGroup: RBAC, kind: "Group", name })),
    ...toServiceAccount.map((text) => {
      const [name = "", namespace = project] = text.split(":").reverse();
      return { kind: "ServiceAccount", name, namespace };
    }),
  ];
}
