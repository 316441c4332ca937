// The vendors' real libraries, against stand-ins for their services.
import tls from "node:tls";
import { afterAll, beforeAll, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { network } from "../../../../../../packages/http/src/address-guard.ts";
import { scratchDir } from "../../../model/testing/scratch-dir.ts";
import { loginHeaders } from "../../registries/access.ts";
import { credentialFinder } from "../find.ts";
import { contextWith, credentialSecret, identitySettingsOf } from "../testing/finder.ts";
import { OWN_ACCOUNT, OWN_ROLE } from "./testing/aws.ts";
import { startClouds } from "./testing/clouds.ts";
import { googleKeyFile } from "./testing/google.ts";

const OTHER_ACCOUNT = "222222222222";
const ecrIn = (account) => `${account}.dkr.ecr.eu-west-1.amazonaws.com/web`;
const ECR = ecrIn(OWN_ACCOUNT);
const GAR = "europe-docker.pkg.dev/acme/images/web";
const ACR = "acme.azurecr.io/web";
const CLIENT = "11111111-1111-4111-8111-111111111111";

const outerEnv = { ...process.env };
let clouds, project;
let projects = 0;

beforeAll(async () => {
  clouds = await startClouds(scratchDir());
  const { createSecureContext } = tls;
  jest
    .spyOn(tls, "createSecureContext")
    .mockImplementation((options) => createSecureContext({ ...options, ca: clouds.cert }));
  jest.spyOn(network, "resolve").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
});
afterAll(() => {
  jest.restoreAllMocks();
  clouds.close();
});
beforeEach(() => {
  const isClouds = /^(AWS|AZURE|GCE|GOOGLE)_/;
  process.env = {
    ...Object.fromEntries(Object.entries(outerEnv).filter(([name]) => !isClouds.test(name))),
    ...clouds.env,
  };
  Object.assign(clouds, { requests: [], lifetimeMs: 3_600_000 });
  clouds.aws.isStsDown = false;
  // A Project each, since logins are kept by Project.
  project = `p${++projects}`;
});

function find(repoURL, flags, { secret, as = project, type = "image" } = {}) {
  const secrets = secret ? [credentialSecret(`${as}/login`, type, { repoURL, ...secret })] : [];
  return credentialFinder(contextWith(secrets, identitySettingsOf(flags)), as)(
    type,
    repoURL,
    new AbortController().signal,
  );
}
const holderOf = async (...query) => clouds.loginOf(await find(...query));
const denied = (text) => ({ kind: "none", reason: expect.stringContaining(text) });
const roleIn = (account) => `arn:aws:iam::${account}:role/kargo-project-${project}`;
const accountIn = (gcpProject) => `kargo-project-${project}@${gcpProject}.iam.gserviceaccount.com`;

/** Gives the Project an identity in each cloud, and the flags that switch them on. */
function everywhere() {
  clouds.aws.roles.push(roleIn(OWN_ACCOUNT));
  clouds.google.accounts.push(accountIn("acme"));
  clouds.azure.registries[CLIENT] = ["acme.azurecr.io"];
  return { awsIdentity: true, gcpIdentity: true, azureClientIds: `${project}=${CLIENT}` };
}

describe.each([
  [ECR, "--aws-identity", () => roleIn(OWN_ACCOUNT)],
  [GAR, "--gcp-identity", () => accountIn("acme")],
  [ACR, "--azure-client-ids", () => CLIENT],
])("for %s", (repoURL, flag, identity) => {
  test("a Project gets its own identity, which is kept for it alone", async () => {
    const flags = everywhere();
    const credential = await find(repoURL, flags);
    expect(clouds.loginOf(credential)).toBe(identity());
    expect(credential.source).toContain(identity());
    expect(await find(`oci://${repoURL}/chart`, flags, { type: "helm" })).toEqual(credential);
    expect(await find(repoURL, flags, { as: "stranger" })).toEqual(denied("stranger"));
    expect(() => loginHeaders({ credential, insecureSkipTLSVerify: true })).toThrow(
      "is not sent with insecureSkipTLSVerify",
    );
  });

  test("a login that is about to expire is not kept", async () => {
    const flags = everywhere();
    clouds.lifetimeMs = 10 * 60_000;
    expect((await find(repoURL, flags)).password).not.toBe((await find(repoURL, flags)).password);
  });

  test("no cloud is asked by default, when a Secret matches, or for git", async () => {
    const flags = everywhere();
    expect(await find(repoURL, {})).toEqual(denied(flag));
    expect((await find(repoURL, flags, { secret: { username: "me", password: "mine" } })).password).toBe(
      "mine",
    );
    expect((await find(repoURL, flags, { type: "git" })).kind).toBe("none");
    expect(clouds.requests).toEqual([]);
  });
});

describe("AWS", () => {
  const on = { awsIdentity: true };

  test("IRSA serves as Pod Identity does", async () => {
    Object.assign(process.env, clouds.irsa);
    delete process.env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
    expect(await holderOf(ECR, everywhere())).toBe(roleIn(OWN_ACCOUNT));
  });

  test("the role in the registry's account comes before the one in the service's", async () => {
    clouds.aws.roles.push(roleIn(OTHER_ACCOUNT), roleIn(OWN_ACCOUNT));
    expect(await holderOf(ecrIn(OTHER_ACCOUNT), on)).toBe(roleIn(OTHER_ACCOUNT));
    expect(await holderOf(ecrIn("333333333333"), on)).toBe(roleIn(OWN_ACCOUNT));
  });

  test("only a listed Project falls back to the service's own role", async () => {
    const flags = { ...on, awsOwnRoleProjects: "trusted" };
    clouds.aws.roles.push(roleIn(OWN_ACCOUNT));
    clouds.aws.withoutEcr.push(roleIn(OWN_ACCOUNT));
    expect(await holderOf(ecrIn(OTHER_ACCOUNT), flags, { as: "trusted" })).toBe(OWN_ROLE);
    expect(await find(ecrIn(OTHER_ACCOUNT), flags)).toEqual(
      denied(
        `${roleIn(OTHER_ACCOUNT)} (403, AccessDenied) and ${roleIn(OWN_ACCOUNT)} (400, AccessDeniedException)`,
      ),
    );
  });

  test("a failure that is no denial leads to no other role, and is not kept", async () => {
    const flags = { ...everywhere(), awsOwnRoleProjects: project };
    clouds.aws.isStsDown = true;
    await expect(find(ECR, flags)).rejects.toThrow(`${roleIn(OWN_ACCOUNT)}: 400, RegionDisabledException`);
    clouds.aws.isStsDown = false;
    expect(await holderOf(ECR, flags)).toBe(roleIn(OWN_ACCOUNT));
  });

  test("a pod without an identity uses no other keys that it has", async () => {
    delete process.env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
    Object.assign(process.env, { AWS_ACCESS_KEY_ID: "USERKEY", AWS_SECRET_ACCESS_KEY: "right-key" });
    await expect(find(ECR, on)).rejects.toThrow("neither EKS Pod Identity nor IRSA");
    expect(clouds.requests).toEqual([]);
  });

  const keys = { awsRegion: "eu-west-1\n", awsAccessKeyID: "USERKEY", awsSecretAccessKey: "right-key" };

  test("a Secret's keys buy a password, which is kept for those keys alone", async () => {
    const credential = await find(ECR, {}, { secret: keys });
    expect(clouds.loginOf(credential)).toBe("user");
    expect(await find(`oci://${ECR}`, {}, { secret: keys, type: "helm" })).toEqual(credential);
    await expect(find(ECR, {}, { secret: { ...keys, awsSecretAccessKey: "wrong-key" } })).rejects.toThrow(
      /^Secret p\d+\/login: ECR in eu-west-1 did not accept the AWS keys: 400, InvalidSignatureException$/,
    );
  });

  test.each([
    [{ awsSecretAccessKey: "" }, ECR, "also need awsSecretAccessKey"],
    [{ awsRegion: "example.com/" }, ECR, "not an AWS region"],
    [{}, "123456789012.dkr.ecr.eu-west-1.amazonaws.com.example.com/web", "only for ECR"],
  ])("keys with %j for %s are refused", async (changes, repoURL, message) => {
    await expect(find(repoURL, {}, { secret: { ...keys, ...changes } })).rejects.toThrow(message);
  });
});

describe("Google Cloud", () => {
  const on = { gcpIdentity: true };

  test("the service accounts can be in another project", async () => {
    clouds.google.accounts.push(accountIn("other"));
    expect(await holderOf("eu.gcr.io/acme/web", { ...on, gcpProject: "other" })).toBe(accountIn("other"));
  });

  test("only a listed Project falls back to the service's own account", async () => {
    const flags = { ...on, gcpOwnAccountProjects: "trusted" };
    clouds.google.forbidden.push(accountIn("acme"));
    expect(await holderOf(GAR, flags, { as: "trusted" })).toBe("own");
    expect(await find(GAR, flags)).toEqual(denied(`${accountIn("acme")} was denied (PERMISSION_DENIED`));
    expect(await find(GAR, flags, { as: "seventeen-letters" })).toEqual(denied("longer than 30 characters"));
  });

  test("a Secret's key buys a token, which is kept for that key alone and goes only to Google", async () => {
    const [right, wrong] = [googleKeyFile(), googleKeyFile()];
    clouds.google.keyFiles.push(right);
    const withKey = (file) => ({ secret: { gcpServiceAccountKey: btoa(JSON.stringify(file)) } });
    expect(await holderOf(GAR, {}, withKey(right))).toBe(right.client_email);
    await expect(find(GAR, {}, withKey(wrong))).rejects.toThrow(
      `Secret ${project}/login: Google did not accept the key of ${right.client_email}: invalid_grant`,
    );
    await expect(find("gcr.io.example.com/web", {}, withKey(right))).rejects.toThrow(
      "only for Artifact Registry",
    );
  });
});

describe("Azure", () => {
  test("a registry that does not know the identity is read anonymously", async () => {
    expect(await find("other.azurecr.io/web", everywhere())).toEqual(
      denied(`other.azurecr.io denied the Azure identity ${CLIENT}`),
    );
  });

  test("an identity that is not federated is named, and the pod's token is not", async () => {
    const other = CLIENT.replaceAll("1", "2");
    const finding = find(ACR, { azureClientIds: `${project}=${other}` });
    await expect(finding).rejects.toThrow(new RegExp(`the Azure identity ${other}: .*AADSTS70021`));
    await expect(finding).rejects.not.toThrow("pod-token");
  });
});
