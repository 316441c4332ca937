import { expect, test } from "@jest/globals";
import { Metadata } from "nice-grpc";
import { authorizationOf } from "../caller-token.ts";
import { Authority } from "./authority.ts";

/** Authenticates the user `ann`, who may impersonate only what is listed. */
function callAs(user: object, allowed: string[]) {
  const call = async ({ path, body: { spec } }) => {
    if (path.endsWith("tokenreviews")) return { status: { authenticated: true, user: { username: "ann" } } };
    const { verb, namespace, resource, subresource, name } = spec.resourceAttributes;
    const right = [namespace, resource, subresource, name].filter(Boolean).join("/");
    return { status: { allowed: spec.user === "ann" && verb === "impersonate" && allowed.includes(right) } };
  };
  const metadata = Metadata({ authorization: "Bearer t" });
  metadata.set("slipway-impersonate-bin", Buffer.from(JSON.stringify(user)));
  return new Authority({ call }, "slipway-system")
    .authenticate(metadata)
    .then((caller) => ({ caller, metadata }));
}

const account = "system:serviceaccount:slipway-system:slipway-analysis";

test.each([
  [{ username: "bob" }, ["users/bob"], ["system:authenticated"]],
  [{ username: "system:anonymous" }, ["users/system:anonymous"], ["system:unauthenticated"]],
  [
    { username: account },
    ["slipway-system/serviceaccounts/slipway-analysis"],
    ["system:serviceaccounts", "system:serviceaccounts:slipway-system", "system:authenticated"],
  ],
  [
    { username: "bob", groups: ["ops"], uid: "7", extra: { scopes: ["view"] } },
    ["users/bob", "groups/ops", "uids/7", "userextras/scopes/view"],
    ["ops", "system:authenticated"],
  ],
])("acting as %j needs each of %j", async (user, rights, groups) => {
  const call = await callAs(user, rights);
  expect(call.caller).toEqual({ user: { ...user, groups }, impersonator: "ann" });
  expect(authorizationOf(call)).toBeUndefined();
  for (const missing of rights)
    await expect(
      callAs(
        user,
        rights.filter((right) => right !== missing),
      ),
    ).rejects.toThrow('user "ann" may not impersonate');
});

test.each([{}, { username: "bob", groups: Array(101).fill("ops") }])(
  "a malformed user is refused",
  async (user) => {
    await expect(callAs(user, [])).rejects.toThrow("INVALID_ARGUMENT");
  },
);
