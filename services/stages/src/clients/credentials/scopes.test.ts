import { generateKeyPairSync } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { inlineWorkers } from "@slipway/workers/testing";
import { TASKS } from "../../tasks.ts";
import { KARGO } from "@slipway/resources";
import { TerminalError } from "../../model/terminal-error.ts";
import { startGitHubStandIn } from "../github/testing/stand-in.ts";
import { credentialFinder } from "./find.ts";

const { privateKey: key } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const privateKey = key.export({ type: "pkcs1", format: "pem" });
const SCOPES = JSON.stringify({ "team-a": ["repo-a", "Mixed"], "team-b": ["repo-b"], "team-c": null });
const OUT_OF_SCOPE = { kind: "none", reason: expect.stringContaining("of Secret shared/app does not list") };

let github;
beforeAll(async () => {
  github = Object.assign(await startGitHubStandIn(), { app: { id: "7", installation: "42", privateKey } });
  const names = ["repo-a", "Repo-A", "mixed", "repo-b"];
  await Promise.all(names.map((name) => github.createRepository(`acme/${name}`)));
});
afterAll(() => github.close());

function find(project, path, scopes) {
  const data = {
    repoURL: ".*",
    repoURLIsRegex: "true",
    githubAppID: "7",
    githubAppInstallationID: "42",
    githubAppPrivateKey: privateKey,
  };
  const secret = {
    metadata: { namespace: "shared", name: "app", annotations: { [KARGO.githubTokenScopes]: scopes } },
    data: Object.fromEntries(Object.entries(data).map(([name, value]) => [name, btoa(value)])),
  };
  const context = {
    cluster: { live: { list: async (_kind, { namespace }) => (namespace === "shared" ? [secret] : []) } },
    workers: inlineWorkers(TASKS),
    settings: { sharedNamespace: "shared", allowCredentialsOverHttp: true },
  };
  return credentialFinder(context, project)("git", `${github.url}/${path}`, new AbortController().signal);
}

test.each([
  ["acme/repo-a", "repo-a"],
  ["acme/Repo-A.git/", "Repo-A"],
  ["acme/mixed", "mixed"],
])("team-a gets a token for %s alone", async (path, name) => {
  expect((await find("team-a", path, SCOPES)).password).toBe(github.tokens.at(-1));
  expect(github.calls.findLast(({ body }) => body).body).toEqual({ repositories: [name] });
});

test.each([
  ["team-a", "acme/repo-b"],
  ["team-a", "acme/repo-a2"],
  ["team-a", "repo-a/repo-b"],
  ["team-a", "acme/repo-b?/repo-a"],
  ["team-a", "acme/repo-b#/repo-a"],
  ["team-c", "acme/repo-a"],
  ["unlisted", "acme/repo-a"],
  ["constructor", "acme/repo-a"],
])("%s gets nothing for %s, and GitHub is not asked", async (project, path) => {
  const calls = github.calls.length;
  expect(await find(project, path, SCOPES)).toEqual(OUT_OF_SCOPE);
  expect(github.calls).toHaveLength(calls);
});

test("a cached token goes to no other Project, nor to one whose scope has been taken away", async () => {
  expect(await find("team-b", "acme/repo-b", SCOPES)).toMatchObject({ kind: "password" });
  expect(await find("team-a", "acme/repo-b", SCOPES)).toEqual(OUT_OF_SCOPE);
  expect(await find("team-b", "acme/repo-b", "{}")).toEqual(OUT_OF_SCOPE);
});

test("without the annotation, every Project gets a token", async () => {
  expect(await find("unlisted", "acme/repo-b", undefined)).toMatchObject({ kind: "password" });
});

test.each(["", "{", "null", "[]", '{"team-a": "repo-a"}', '{"team-a": ["repo-a"], "team-b": [1]}'])(
  "the annotation %j is an error",
  async (scopes) => {
    const finding = find("team-a", "acme/repo-a", scopes);
    await expect(finding).rejects.toThrow(TerminalError);
    await expect(finding).rejects.toThrow("github-token-scopes of Secret shared/app must be JSON");
  },
);
