// Each payload has the fields that Slipway reads, in the places where its sender's documentation shows them.
import { createHmac } from "node:crypto";
import { describe, expect, test } from "@jest/globals";
import { locationOf } from "./location.ts";
import { isSelected } from "./subscribers.ts";
import { READ_DELIVERY } from "./tasks.ts";
import { awaitedPullRequests } from "./waiting.ts";

const KEY = "sésame";
const REPO = "https://example.com/acme/web";
const AZURE = "https://dev.azure.com/acme/My%20Shop/_git/web";

const WAREHOUSES = {
  main: { git: { repoURL: REPO, branch: "main" } },
  tags: { git: { repoURL: "ssh://git@example.com:2222/acme/web.git", commitSelectionStrategy: "SemVer" } },
  azure: { git: { repoURL: "git@ssh.dev.azure.com:v3/acme/My%20Shop/web", branch: "main" } },
  image: { image: { repoURL: "example.com/acme/web", constraint: "^1" } },
  chart: { chart: { repoURL: "oci://example.com/acme/web", semverConstraint: "^2" } },
  virtual: { image: { repoURL: "all.example.com/web" } },
};

const PULL_REQUESTS = {
  github: `${REPO}/pull/7`,
  gitea: `${REPO}/pulls/7`,
  gitlab: `${REPO}/-/merge_requests/7`,
  cloud: `${REPO}/pull-requests/7`,
  azure: `${AZURE}/pullrequest/7`,
};

const hmac = (body, key) => createHmac("sha256", key).update(body).digest("hex");
const onTheWire = (text) => Buffer.from(text).toString("latin1");

/** The headers of each sender that proves itself. */
const HEADERS = {
  github: (event, body, key) => ({
    "x-github-event": event,
    "x-hub-signature-256": `sha256=${hmac(body, key)}`,
  }),
  gitea: (event, body, key) => ({
    "x-gitea-event": event,
    "x-hub-signature-256": `sha256=${hmac(body, key)}`,
  }),
  bitbucket: (event, body, key) => ({ "x-event-key": event, "x-hub-signature": `sha256=${hmac(body, key)}` }),
  gitlab: (event, _body, key) => ({ "x-gitlab-event": event, "x-gitlab-token": onTheWire(key) }),
  harbor: (_event, _body, key) => ({ authorization: onTheWire(key) }),
  artifactory: (_event, body, key) => ({ "x-jfrog-event-auth": hmac(body, key) }),
};

/** The names of what is refreshed, or the status of the refusal. */
function deliver(kind, event, payload, { key = KEY, secret = KEY, body, headers, virtualRepoName } = {}) {
  const json = JSON.stringify(payload);
  const all = Object.entries({ ...(key === null ? {} : HEADERS[kind]?.(event, json, key)), ...headers });
  const { selection, status } = READ_DELIVERY.run({
    receiver: { kind, secret: Buffer.from(secret), virtualRepoName },
    delivery: {
      body: Buffer.from(body ?? json),
      headers: Object.fromEntries(all.map(([name, value]) => [name, [value]])),
    },
  });
  if (status) return status;
  if (selection.kind === "pullRequestEnded")
    return Object.keys(PULL_REQUESTS).filter((name) =>
      selection.urls.map(locationOf).includes(locationOf(PULL_REQUESTS[name])),
    );
  return Object.keys(WAREHOUSES).filter((name) =>
    isSelected({ metadata: { name }, spec: { subscriptions: [WAREHOUSES[name]] } }, selection),
  );
}

const push = (ref) => ({ ref, repository: { clone_url: `${REPO}.git` } });
const pull = (action, html_url) => ({ action, pull_request: { html_url } });
const mergeRequest = (action) => ({ object_attributes: { action, url: PULL_REQUESTS.gitlab } });
const page = (href) => ({ links: { html: { href } } });
const cloudPush = (...refs) => ({
  repository: page(REPO),
  push: { changes: refs.map((ref) => ({ new: ref })) },
});
const azurePull = (eventType, resource) => ({ eventType, resource: { pullRequestId: 7, ...resource } });
const acrPush = (tag) => ({
  action: "push",
  target: { repository: "acme/web", tag },
  request: { host: "example.com" },
});
const resources = (tag) => ({ resources: [{ tag, resource_url: `example.com/acme/web:${tag}` }] });
const artifactory = (event_type, tag = "1.2.0") => ({
  domain: "docker",
  event_type,
  data: { repo_key: "acme", path: `web/${tag}/list.manifest.json`, tag },
  jpd_origin: "https://example.com",
});

test.each([
  ["github", "pull_request", pull("closed", PULL_REQUESTS.github), ["github"]],
  ["github", "pull_request", pull("closed", `${PULL_REQUESTS.github}7`), []],
  ["github", "pull_request", pull("closed", "https://example.com/other/web/pull/7"), []],
  ["github", "pull_request", pull("synchronize", PULL_REQUESTS.github), []],

  ["gitea", "push", push("refs/heads/main"), ["main"]],
  ["gitea", "push", push("refs/heads/other"), []],
  ["gitea", "push", push("refs/tags/v1.0.0"), ["tags"]],
  ["gitea", "pull_request", pull("closed", "https://example.com/Acme/Web/pulls/7"), ["gitea"]],
  ["gitea", "pull_request", pull("opened", PULL_REQUESTS.gitea), []],
  ["gitea", "issues", {}, 400],

  ["gitlab", "Push Hook", { ref: "refs/heads/main", project: { git_http_url: `${REPO}.git` } }, ["main"]],
  [
    "gitlab",
    "Tag Push Hook",
    { ref: "refs/tags/v1.0.0", repository: { git_ssh_url: "git@example.com:acme/web.git" } },
    ["tags"],
  ],
  ["gitlab", "Merge Request Hook", mergeRequest("merge"), ["gitlab"]],
  ["gitlab", "Merge Request Hook", mergeRequest("close"), ["gitlab"]],
  ["gitlab", "Merge Request Hook", mergeRequest("update"), []],
  ["gitlab", "Note Hook", {}, []],
  ["gitlab", "Push Hook", {}, 400],

  ["bitbucket", "repo:push", cloudPush({ type: "branch", name: "main" }), ["main"]],
  ["bitbucket", "repo:push", cloudPush(null, { type: "annotated_tag", name: "v1.0.0" }), ["tags"]],
  ["bitbucket", "repo:push", cloudPush({ type: "tag", name: "main" }), []],
  [
    "bitbucket",
    "repo:refs_changed",
    {
      repository: { links: { clone: [{ href: "ssh://git@example.com:7999/acme/web.git" }] } },
      changes: [{ ref: { id: "refs/heads/main" } }, { ref: { id: "refs/tags/v1.0.0" } }],
    },
    ["main", "tags"],
  ],
  ["bitbucket", "pullrequest:fulfilled", { pullrequest: page(PULL_REQUESTS.cloud) }, ["cloud"]],
  ["bitbucket", "pullrequest:rejected", { pullrequest: page(PULL_REQUESTS.cloud) }, ["cloud"]],
  ["bitbucket", "pr:merged", {}, []],
  ["bitbucket", "diagnostics:ping", { test: true }, []],
  ["bitbucket", "repo:fork", {}, 400],

  ["azure", "", acrPush("1.2.0"), ["image"]],
  ["azure", "", acrPush("2.0.0_b1"), ["chart"]],
  ["azure", "", acrPush(undefined), ["image", "chart"]],
  ["azure", "", { action: "ping" }, []],
  ["azure", "", { action: "delete" }, 400],
  [
    "azure",
    "",
    {
      eventType: "git.push",
      resource: {
        refUpdates: [{ name: "refs/heads/main" }],
        repository: { remoteUrl: "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/web" },
      },
    },
    ["azure"],
  ],
  [
    "azure",
    "",
    azurePull("git.pullrequest.merged", {
      status: "completed",
      repository: { remoteUrl: AZURE.replace("//", "//acme@") },
    }),
    ["azure"],
  ],
  [
    "azure",
    "",
    azurePull("git.pullrequest.updated", {
      status: "abandoned",
      _links: { web: { href: `${PULL_REQUESTS.azure}#view=discussion` } },
    }),
    ["azure"],
  ],
  ["azure", "", azurePull("git.pullrequest.merged", { status: "active", repository: { webUrl: AZURE } }), []],

  ["quay", "", { docker_url: "example.com/acme/web", updated_tags: ["latest", "1.2.0"] }, ["image"]],
  ["quay", "", { docker_url: "example.com/acme/web", updated_tags: ["latest"] }, []],
  ["quay", "", { docker_url: "example.com/acme/other", updated_tags: ["1.2.0"] }, []],
  ["quay", "", [], 400],

  ["harbor", "", { type: "PUSH_ARTIFACT", event_data: resources("1.2.0") }, ["image"]],
  ["harbor", "", { type: "harbor.artifact.pushed", data: resources("2.0.0") }, ["chart"]],
  ["harbor", "", { type: "PULL_ARTIFACT", event_data: resources("1.2.0") }, 400],

  ["artifactory", "", artifactory("pushed"), ["image"]],
  ["artifactory", "", artifactory("pushed", "2.0.0"), ["chart"]],
  ["artifactory", "", artifactory("deleted"), 400],
  ["artifactory", "", { ...artifactory("pushed"), jpd_origin: "https://<origin>" }, 400],
])("%s: %s %j", (kind, event, payload, expected) => {
  expect(deliver(kind, event, payload)).toEqual(expected);
});

test("Artifactory's virtual repository takes the place of the local one", () => {
  expect(deliver("artifactory", "", artifactory("pushed"), { virtualRepoName: "all" })).toEqual(["virtual"]);
});

test("Gitea signs the JSON in its form", () => {
  const payload = push("refs/heads/main");
  const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  expect(deliver("gitea", "push", payload, { body, headers })).toEqual(["main"]);
});

describe.each([
  ["github", "push", push("refs/heads/main")],
  ["gitea", "push", push("refs/heads/main")],
  ["gitlab", "Push Hook", { ref: "refs/heads/main", project: { git_http_url: REPO } }],
  ["bitbucket", "repo:push", cloudPush({ type: "branch", name: "main" })],
  ["harbor", "", { type: "PUSH_ARTIFACT", event_data: resources("1.2.0") }],
  ["artifactory", "", artifactory("pushed")],
])("the proof of %s", (kind, event, payload) => {
  test.each([null, "", "guess", `${KEY}!`])("is refused with the key %j", (key) => {
    expect(deliver(kind, event, payload, { key })).toBe(401);
  });

  test("holds when the Secret was made from a file", () => {
    expect(deliver(kind, event, payload, { secret: `${KEY}\r\n` })).toHaveLength(1);
  });
});

test.each([
  ["is about to wait", { currentStep: 0 }, 1],
  ["waits", { currentStep: 1 }, 1],
  ["merges", { currentStep: 2 }, 1],
  ["has gone on", { currentStep: 3 }, 0],
  ["has ended", { currentStep: 1, phase: "Aborted" }, 0],
])("a Promotion that %s", (_name, status, count) => {
  const steps = ["git-open-pr", "git-wait-for-pr", "git-merge-pr", "http"].map((uses) => ({ uses }));
  const state = { open: { pr: { url: PULL_REQUESTS.gitea } }, other: { pr: "7" } };
  expect(
    awaitedPullRequests({ spec: { steps }, status: { phase: "Running", state, ...status } }),
  ).toHaveLength(count);
});
