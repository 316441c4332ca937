import { createHmac } from "node:crypto";
import { describe, expect, test } from "@jest/globals";
import { action } from "../reconcilers/project-configs/actions.ts";
import { fromDockerHub } from "./docker-hub.ts";
import { fromAnySender } from "./generic.ts";
import { fromGitHub } from "./github.ts";
import { isSelected } from "./subscribers.ts";
import { receiverStatuses } from "../reconcilers/project-configs/receivers.ts";

const warehouses = Object.entries({
  main: { git: { repoURL: "https://example.com/acme/web", branch: "main" } },
  tags: { git: { repoURL: "git@example.com:acme/web", commitSelectionStrategy: "SemVer" } },
  image: { image: { repoURL: "acme/web", constraint: "^1" } },
  latest: {
    image: { repoURL: "docker.io/acme/web", imageSelectionStrategy: "Digest", constraint: "latest" },
  },
  "1.10": { chart: { repoURL: "oci://example.com/acme/web" } },
  broken: { image: {} },
}).map(([name, subscription]) => ({
  metadata: { name, labels: { kind: Object.keys(subscription)[0] } },
  spec: { subscriptions: [subscription] },
}));

const selected = (selection) =>
  warehouses.filter((each) => isSelected(each, selection)).map(({ metadata }) => metadata.name);

const delivery = (body, headers = {}) => ({
  body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)),
  headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]])),
  query: "?name=main",
});

describe("GitHub", () => {
  function signed(event, body, headers = {}) {
    const signature = `sha256=${createHmac("sha256", "key").update(delivery(body).body).digest("hex")}`;
    const all = { "x-github-event": event, "x-hub-signature-256": signature, ...headers };
    return selected(fromGitHub(delivery(body, all), Buffer.from("key")));
  }
  const push = (ref) => ({
    ref,
    repository: { clone_url: "https://example.com/Acme/web.git", ssh_url: "git@example.com:Acme/web.git" },
  });
  const published = (type) => ({
    package_type: type,
    package_version: { package_url: "example.com/Acme/web:" },
  });

  test.each([
    ["push", push("refs/heads/main"), ["main"]],
    ["push", push("refs/heads/1.0.0"), []],
    ["push", push("refs/tags/v1.0.0"), ["tags"]],
    ["push", push("refs/tags/main"), []],
    ["registry_package", { registry_package: published("CONTAINER") }, ["1.10"]],
    ["package", { package: published("npm") }, []],
    ["ping", {}, []],
  ])("%s %j", (event, body, expected) => {
    expect(signed(event, body)).toEqual(expected);
  });

  test("a form is read like JSON", () => {
    const form = new URLSearchParams({ payload: JSON.stringify(push("refs/heads/main")) }).toString();
    expect(signed("push", form, { "content-type": "application/x-www-form-urlencoded" })).toEqual(["main"]);
  });

  test.each([
    ["ping", {}, { "x-hub-signature-256": undefined }, "missing or wrong"],
    ["issues", {}, {}, "supported events"],
    ["push", "{", {}, "not JSON"],
    ["push", {}, {}, "not as expected"],
  ])("%s %j %j is rejected", (event, body, headers, message) => {
    expect(() => signed(event, body, headers)).toThrow(message);
  });
});

test.each([
  ["acme/web", "1.2.0", ["image"]],
  ["acme/web", "latest", ["latest"]],
  ["acme/web", "2.0.0", []],
  ["acme/other", "1.2.0", []],
])("Docker Hub's push of %s:%s", (name, tag, expected) => {
  expect(selected(fromDockerHub(delivery({ repository: { repo_name: name }, push_data: { tag } })))).toEqual(
    expected,
  );
});

describe("a generic receiver", () => {
  function run(target, whenExpression?) {
    const actions = [
      action.parse({
        action: "Refresh",
        whenExpression,
        targetSelectionCriteria: [{ kind: "Warehouse", ...target }],
      }),
    ];
    const body = { image: "docker.io/acme/web:1", name: "1.10", kind: "git", trick: "${{ 'main' }}" };
    return selected(fromAnySender(delivery(body, { "x-event": "push" }), actions, 0));
  }
  const index = (operator) => ({
    indexSelector: {
      matchIndices: [{ key: "subscribedURLs", operator, value: "${{ normalizeImage(request.body.image) }}" }],
    },
  });

  test.each([
    [{ name: "${{ request.body.name }}" }, ["1.10"]],
    [{ name: "${{ request.params('name') }}" }, ["main"]],
    [{ name: "${{ request.body.absent }}" }, []],
    [{ name: "${{ request.body.trick }}" }, []],
    [{ labelSelector: { matchLabels: { kind: "${{ request.body.kind }}" } } }, ["main", "tags"]],
    [index("Equal"), ["image", "latest"]],
    [
      {
        ...index("NotEqual"),
        labelSelector: { matchExpressions: [{ key: "kind", operator: "NotIn", values: ["git"] }] },
      },
      ["1.10", "broken"],
    ],
  ])("%j selects %j", (target, expected) => {
    expect(run(target)).toEqual(expected);
  });

  test("acts only when its expression holds", () => {
    expect(run({ name: "main" }, "request.header('X-Event') == 'push'")).toEqual(["main"]);
    expect(run({ name: "main" }, "'pull' in request.headers('X-Event')")).toEqual([]);
    expect(() => run({ name: "main" }, "request.body.name")).toThrow("true or false");
  });
});

describe("statuses", () => {
  const secrets = {
    "shop/hook": { data: { secret: btoa("key") } },
    "shop/empty": {},
    "system/hook": { data: { secret: btoa("key") } },
  };
  const statuses = (webhookReceivers, { namespace } = { namespace: "shop" }, settings = {}) =>
    receiverStatuses(
      { metadata: { namespace }, spec: { webhookReceivers } },
      {
        cluster: { get: async (_kind, ref) => secrets[`${ref.namespace}/${ref.name}`] },
        settings: {
          systemNamespace: "system",
          webhookListen: "0.0.0.0:80",
          webhookBaseUrl: "https://example.com/hooks/",
          ...settings,
        },
      },
    );
  const secretRef = { name: "hook" };
  const good = { name: "hub", dockerhub: { secretRef } };

  test("the ClusterConfig's Secrets are in the system namespace, and addresses keep the base path", async () => {
    const {
      statuses: [{ path, url }],
      error,
    } = await statuses([good], {});
    expect([path, url, error]).toEqual([
      expect.stringMatching(/^\/hooks\/dockerhub\/[\da-f]{64}$/),
      `https://example.com${path}`,
      undefined,
    ]);
  });

  test.each([
    [{ gogs: { secretRef } }, "gogs is not supported"],
    [{ gitlab: { secretRef } }, 'has no key "secret-token"'],
    [{ artifactory: { secretRef } }, 'has no key "secret-token"'],
    [{ harbor: { secretRef } }, 'has no key "auth-header"'],
    [{}, "exactly one of"],
    [{ github: { secretRef: { name: "absent" } } }, "shop/absent does not exist"],
    [{ github: { secretRef: { name: "empty" } } }, 'has no key "secret"'],
    [{ generic: { secretRef, actions: [{ action: "Promote" }] } }, "generic.actions[0].action"],
  ])("%j is named, and stops no other", async (bad, error) => {
    expect(await statuses([{ name: "bad", ...bad }, good])).toMatchObject({
      statuses: [{ name: "hub" }],
      error: expect.stringContaining(error),
    });
  });

  test("a service that does not listen says so", async () => {
    expect((await statuses([good], undefined, { webhookListen: undefined })).error).toContain(
      "--webhook-listen",
    );
  });
});
