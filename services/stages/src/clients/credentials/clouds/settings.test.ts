import { expect, test } from "@jest/globals";
import { readSettings } from "@slipway/service";
import { checkIdentitySettings, identitySettings } from "./settings.ts";

const ID = "11111111-1111-1111-1111-111111111111";

function read(args, env = {}) {
  const settings = readSettings("stages", identitySettings, args, env);
  checkIdentitySettings(settings, env);
  return settings;
}

test("lists may have spaces and a final comma", () => {
  const settings = read(["--aws-identity", "--aws-own-role-projects=a, b,"], {
    SLIPWAY_AZURE_CLIENT_IDS: `a = ${ID}, b=${ID}`,
  });
  expect(settings).toMatchObject({ awsIdentity: true, awsOwnRoleProjects: ["a", "b"], gcpIdentity: false });
  expect(Object.fromEntries(settings.azureClientIds)).toEqual({ a: ID, b: ID });
});

test.each([
  [["--aws-identity", "--aws-own-role-projects=*"], {}, "must be names of Projects"],
  [["--aws-own-role-projects=a"], {}, "needs --aws-identity"],
  [["--gcp-own-account-projects=a"], {}, "need --gcp-identity"],
  [[`--azure-client-ids=${ID}`], {}, "must be PROJECT=CLIENT-ID"],
  [[`--azure-client-ids=a=${ID},a=${ID}`], {}, "each Project once"],
  [["--gcp-identity"], { SLIPWAY_ALLOW_LINK_LOCAL: "true" }, "could then read this service's token"],
])("%j with %j is refused", (args, env, message) => {
  expect(() => read(args, env)).toThrow(message);
});
