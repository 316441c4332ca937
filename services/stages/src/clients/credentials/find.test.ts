import { expect, test } from "@jest/globals";
import { parseAddress } from "../git/address.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { ArtifactStore } from "../registries/artifacts.ts";
import { credentialFinder, unsupportedCredential } from "./find.ts";
import { contextWith, credentialSecret } from "./testing/finder.ts";

const URL = "https://git.example/org/repo.git";

const secret = (id, data, type = "git") => credentialSecret(id, type, { repoURL: URL, ...data });
const login = (id, data = {}, type = "git") => secret(id, { username: id, password: "p", ...data }, type);

function find(secrets, { type = "git", url = URL, settings = {} } = {}) {
  return credentialFinder(contextWith(secrets, settings), "shop")(type, url, new AbortController().signal);
}

const regex = (repoURL) => ({ repoURL, repoURLIsRegex: "true" });

test.each([
  ["the Project's before a shared one", [login("shared/a"), login("shop/z")], "shop/z"],
  ["a shared one if the Project has none", [login("shared/a")], "shared/a"],
  ["the first by name", [login("shop/b"), login("shop/a", regex("example"))], "shop/a"],
  ["none of another Project", [login("other/a")], undefined],
  ["none of another type", [login("shop/a", {}, "helm")], undefined],
  ["another spelling", [login("shop/a", { repoURL: "https://GIT.example/org/repo/\n" })], "shop/a"],
  ["no mere prefix", [login("shop/a", { repoURL: "https://git.example/org" })], undefined],
  ["no pattern unless it says so", [login("shop/a", { repoURL: ".*" })], undefined],
  ["a pattern for the raw URL", [login("shop/a", regex("\\.git$"))], "shop/a"],
  ["a pattern for the normalised URL", [login("shop/a", regex("repo$"))], "shop/a"],
  ["no empty pattern", [login("shop/a", regex(""))], undefined],
  ["one after a malformed pattern", [login("shop/a", regex("(")), login("shop/b")], "shop/b"],
])("finds %s", async (_name, secrets, expected) => {
  expect((await find(secrets))?.username).toBe(expected);
});

test.each([
  ["image", "docker.io/library/nginx", "nginx"],
  ["helm", "registry.example/charts/a", "oci://registry.example/charts/a"],
])("normalises %s URLs", async (type, repoURL, url) => {
  expect(await find([login("shop/a", { repoURL }, type)], { type, url })).toMatchObject({ kind: "password" });
});

test.each(["http://git.example/a", "HTTP://git.example/a"])(
  "%s gets a credential only by the operator's leave",
  async (url) => {
    const secrets = [login("shop/a", regex("."))];
    expect(await find(secrets, { url })).toEqual({
      kind: "none",
      reason: expect.stringMatching(/^Secret shop\/a .* --allow-credentials-over-http$/),
    });
    expect((await find(secrets, { url, settings: { allowCredentialsOverHttp: true } })).kind).toBe(
      "password",
    );
  },
);

test.each([URL, "^https://git\\.example/"])(
  "a URL whose host can be read in two ways gets no credential for %s",
  async (repoURL) => {
    const secrets = [login("shared/a", repoURL === URL ? {} : regex(repoURL))];
    const url = "https://other.example\\@git.example/org/repo.git";
    expect(parseAddress(url).origin).toBe("https://other.example");
    expect(await find(secrets, { url })).toEqual({
      kind: "none",
      reason: expect.stringContaining("backslash"),
    });
  },
);

test.each([
  ["git\\.example", URL, true],
  ["example\\.com/org/", "https://git.example.com/org/repo", true],
  ["^https://git\\.example.*", URL, true],
  ["^https://git.example.com/", "https://git.example.com/org/repo", true],
  ["^https://.*\\.example\\.com/", "https://git.eu.example.com/org/repo", true],
  ["(?i)^https://(git|quay)\\.example/", "https://Quay.example/org/repo", true],
  ["^https://10\\.0\\.0\\.\\d+:8443/", "https://10.0.0.7:8443/org/repo", true],
  ["^https://gitea/", "https://gitea/org/repo", true],
  [".*", "https://github.com/org/repo", true],
  [".*", "https://mine.test/org/repo", false],
  [".*", "https://github.com@mine.test/org/repo", false],
  ["test/org/", "https://mine.test/org/repo", false],
  ["^https://github\\.com.*", "https://github.com.mine.test/org/repo", false],
  ["^https://github\\.com.*", "https://github.company/org/repo", false],
  ["^https://github\\.com.*", "https://github.com@mine.test/org/repo", false],
  ["^https://.*\\.example\\.com/", "https://mine.test/a.example.com/repo", false],
  ["^https://.*example\\.com/", "https://myexample.com/org/repo", false],
  ["^https://.*\\.test\\.?/", "https://mine.test./org/repo", false],
  ["^https://git.example.com/", "https://git-example.com/org/repo", false],
  ["^git@git\\.example:org/", "git@git.example:org/repo", true],
  ["^https://git\\.example/org/", "https://me@git.example/org/repo", true],
  ["git\\.example", "https://git.example.mine.test/org/repo", false],
  ["git\\.example", "https://notgit.example/org/repo", false],
  ["git\\.example/org/", "https://mine.test/git.example/org/repo", false],
  ["git\\.example/org/", "https://mine.test#@git.example/org/repo", false],
  ["^https://git\\.example", "https://git.example@mine.test/org/repo", false],
  ["/org/", "https://mine.test/org/repo", false],
  ["^https://git\\.example/org/", "https://git.example/org/../other/repo", false],
  ["^https://git\\.example/org/", "https://git.example/org/%2E%2e/other/repo", false],
  ["^https://git\\.example/org/", "https://git.example/org/.\t./other/repo", false],
])("a shared Secret for the pattern %s serves %j: %s", async (pattern, url, served) => {
  const found = await find([login("shared/a", { ...regex(pattern), sshPrivateKey: "key" })], { url });
  expect(found?.isShared ?? false).toBe(served);
});

test("values that were made from files give the same password", async () => {
  const found = await find([secret("shop/a", { username: "\uFEFFme\r\n", password: " p \n" })]);
  expect(found).toEqual({ kind: "password", username: "me", password: " p ", source: "Secret shop/a" });
});

test("the URL decides between a Secret's key and its password", async () => {
  const secrets = [login("shop/a", { ...regex("."), sshPrivateKey: "key", sshKnownHosts: "hosts" })];
  expect(await find(secrets)).toMatchObject({ kind: "password" });
  expect(await find(secrets, { url: "git@git.example:org/repo" })).toEqual({
    kind: "ssh",
    privateKey: "key",
    knownHosts: "hosts",
    source: "Secret shop/a",
  });
});

test.each([
  [
    "git",
    { gcpServiceAccountKey: "hidden" },
    "Secret shop/a holds gcpServiceAccountKey, which is not supported",
  ],
  ["git", { sshPrivateKey: "hidden" }, "it needs password or githubAppPrivateKey"],
  ["git", {}, "holds no credential"],
  ["git", { password: "hidden" }, "has a password but no username"],
  ["git", { username: "me", password: "hidden\nhost=other" }, "has a line break"],
  ["git", { githubAppID: "1" }, /githubApp(InstallationID|PrivateKey)/],
  ["helm", { awsAccessKeyID: "hidden" }, "awsRegion"],
])("a %s Secret with %j is refused", async (type, data, message) => {
  const finding = find([secret("shop/a", data, type)], { type });
  await expect(finding).rejects.toThrow(TerminalError);
  await expect(finding).rejects.toThrow(message);
  await expect(finding).rejects.toThrow("Secret shop/a");
  await expect(finding).rejects.not.toThrow("hidden");
});

test("an unsupported kind can be named ahead of its use", async () => {
  const ask = (secrets) => unsupportedCredential(contextWith(secrets), "shop", "git", URL);
  expect(await ask([secret("shop/a", { gcpServiceAccountKey: "k" })])).toMatch("gcpServiceAccountKey");
  expect([await ask([login("shop/a")]), await ask([])]).toEqual([undefined, undefined]);
});

async function storeWith(id, annotations, actions) {
  const repoURL = "registry.test/shop/web";
  const found = credentialSecret(id, "image", { repoURL, username: "robot", password: "horse" });
  found.metadata.annotations = annotations;
  const credential = await credentialFinder(contextWith([found]), "shop")("image", repoURL);
  return new ArtifactStore(repoURL, { credential }, actions);
}

test("a shared Secret is used to push only if it says so", async () => {
  await expect(storeWith("shared/a", {}, "pull,push")).rejects.toThrow("Secret shared/a is shared");
  await expect(storeWith("shared/a", {}, "pull")).resolves.toBeDefined();
  await expect(storeWith("shared/a", { "slipway/allow-push": "true" }, "pull,push")).resolves.toBeDefined();
  await expect(storeWith("shop/a", {}, "pull,push")).resolves.toBeDefined();
});
