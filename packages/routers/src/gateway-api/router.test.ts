import { describe, expect, test } from "@jest/globals";
import { selects } from "@slipway/resources";
import { ADDITIONS_ANNOTATION } from "./additions.ts";
import { gatewayApi } from "./index.ts";
import { GATEWAY_API_PLUGIN } from "./settings.ts";

const IN_PROGRESS = "rollouts.argoproj.io/gatewayapi-canary";

const ref = (name, weight?, more = {}) => ({ name, port: 80, weight, ...more });
const both = (stable?, canary?, more = {}) => [ref("stable", stable, more), ref("canary", canary, more)];
const under = (value) => [{ path: { type: "PathPrefix", value } }];
const exactly = (name, value) => ({ type: "Exact", name, value });
const qa = { setHeaderRoute: { name: "qa", match: [{ headerName: "X-QA", headerValue: { exact: "1" } }] } };
const mirror = (match, percentage?) => ({ setMirrorRoute: { name: "shadow", match: [match], percentage } });

function route(rules: object[] = [{ backendRefs: both() }], metadata = {}, kind = "HTTPRoute") {
  const meta = { name: "web", namespace: "shop", generation: 2, ...metadata };
  return {
    kind,
    metadata: { uid: `${kind}/${meta.name}`, ...meta },
    spec: { parentRefs: [{ name: "edge" }], rules },
  };
}

const context = [
  { kind: "Gateway", metadata: { namespace: "shop", name: "edge" }, spec: { gatewayClassName: "class" } },
  {
    kind: "GatewayClass",
    metadata: { name: "class" },
    status: { supportedFeatures: [{ name: "HTTPRouteRequestMirror" }] },
  },
  {
    kind: "Service",
    metadata: { namespace: "shop", name: "trial" },
    spec: { ports: [{ port: 9090 }, { name: "http", port: 8080 }] },
  },
];

function plan(
  routes,
  { weight = 30, settings = { httpRoute: "web" }, rollout = "web", prefix = "", ...more } = {},
) {
  const find = ({ kind }, { namespace, selector = {} }) =>
    [...routes, ...context].filter(
      (it) =>
        it.kind === kind &&
        it.metadata.namespace === (namespace ?? it.metadata.namespace) &&
        selects(selector, it.metadata.labels),
    );
  const reader = {
    list: async (kind, query) => find(kind, query),
    get: async (kind, { namespace, name }) =>
      find(kind, { namespace }).find((it) => it.metadata.name === name),
  };
  const split = {
    namespace: "shop",
    owner: { name: rollout },
    routing: {
      managedRoutes: more.declared ?? [{ name: "qa" }, { name: "shadow" }],
      plugins: { [GATEWAY_API_PLUGIN]: settings },
    },
    stable: { serviceName: `${prefix}stable`, weight: 100 - weight },
    canary: { serviceName: `${prefix}canary`, weight },
    maxWeight: 100,
    additional: [],
    managedRoutes: [],
    ...more,
  };
  return gatewayApi.plan(split, reader);
}

function merged(target, patch) {
  if (typeof patch !== "object" || Array.isArray(patch)) return patch;
  const changed = Object.entries(patch).map(([key, value]) => [
    key,
    value === null ? undefined : merged(target?.[key], value),
  ]);
  return JSON.parse(JSON.stringify({ ...target, ...Object.fromEntries(changed) }));
}

/** The route after one pass. A second pass must find nothing to write. */
async function settle(before, wanted = {}, store = (it) => it) {
  const [change] = (await plan([before], wanted)).changes;
  const after = store(merged(before, change?.write.patch ?? {}));
  expect((await plan([after], wanted)).changes).toEqual([]);
  return after;
}

describe("weights", () => {
  const lookAlikes = [
    ref("stable", 7, { namespace: "other" }),
    ref("canary", 7, { group: "x.io", kind: "Bucket" }),
  ];

  test.each([
    ["are written out when zero", 0, [{ backendRefs: both() }], [{ backendRefs: both(100, 0) }]],
    [
      "reach every rule, after one that is already right",
      30,
      [{ backendRefs: both(70, 30) }, { backendRefs: both() }],
      [{ backendRefs: both(70, 30) }, { backendRefs: both(70, 30) }],
    ],
    [
      "leave unknown fields and other backends",
      30,
      [{ future: 1, backendRefs: [...both(1, 1, { future: 2 }), ref("legacy", 5), ...lookAlikes] }],
      [{ future: 1, backendRefs: [...both(70, 30, { future: 2 }), ref("legacy", 5), ...lookAlikes] }],
    ],
    [
      "leave a rule with one Service, or none",
      100,
      [{ backendRefs: both() }, { backendRefs: [ref("stable", 1)] }, { backendRefs: [ref("canary", 1)] }, {}],
      [
        { backendRefs: both(0, 100) },
        { backendRefs: [ref("stable", 1)] },
        { backendRefs: [ref("canary", 1)] },
        {},
      ],
    ],
  ])("%s", async (_name, weight, rules, expected) => {
    expect((await settle(route(rules), { weight })).spec.rules).toEqual(expected);
  });

  test("go to an experiment's http port while it runs", async () => {
    const during = await settle(route(), { additional: [{ serviceName: "trial", weight: 10 }] });
    expect(during.spec.rules[0].backendRefs).toEqual([...both(70, 30), ref("trial", 10, { port: 8080 })]);
    expect((await settle(during)).spec.rules[0].backendRefs).toEqual(both(70, 30));
  });

  test("are written once to each route that a setting picks", async () => {
    const labels = { app: "web" };
    const routes = [
      route(undefined, { labels }),
      route(undefined, { name: "b", labels }),
      route(undefined, { name: "c" }),
    ];
    const { changes } = await plan(routes, {
      settings: { httpRoute: "web", httpRouteSelector: { matchLabels: labels } },
    });
    expect(changes.map(({ write }) => write.object.metadata.name)).toEqual(["web", "b"]);
  });
});

describe("header and mirror rules", () => {
  const twoRules = [
    { matches: under("/a"), backendRefs: both(70, 30) },
    { matches: under("/b"), backendRefs: both(70, 30) },
  ];
  const names = ({ spec }) => spec.rules.map(({ name }) => name);

  test("are added for each rule, and go one at a time", async () => {
    const full = await settle(route(twoRules), { managedRoutes: [qa, mirror({})] });
    expect(names(full)).toEqual(["shadow", undefined, "shadow-1", undefined, "qa", "qa-1"]);
    expect(names(await settle(full, { managedRoutes: [qa] }))).toEqual([undefined, undefined, "qa", "qa-1"]);
  });

  test("go when their name is no longer listed", async () => {
    const added = await settle(route(twoRules), { managedRoutes: [qa] });
    expect((await settle(added, { declared: [] })).spec.rules).toEqual(twoRules);
  });

  test("are adopted from another controller", async () => {
    const left = route([...twoRules, { name: "qa-1", backendRefs: [ref("canary", 1)] }]);
    expect((await settle(left)).spec.rules).toEqual(twoRules);
  });

  const prune = (it) =>
    merged(it, { spec: { rules: it.spec.rules.map((rule) => ({ ...rule, name: undefined })) } });

  test.each([
    ["different matches", mirror({}), 6],
    ["the same matches", mirror({ headers: { "X-QA": { exact: "1" } } }), 4],
  ])("with %s are found again where the CRD drops names", async (_name, shadow, count) => {
    const added = await settle(route(twoRules), { managedRoutes: [qa, shadow] }, prune);
    expect(added.spec.rules).toHaveLength(count);
    expect((await settle(added)).spec.rules).toEqual(twoRules);
  });

  test.each([
    ["keeps", (it) => it],
    ["drops", prune],
  ])("are told from the user's rule for the same header where the CRD %s names", async (_name, store) => {
    const matches = [{ ...under("/a")[0], headers: [exactly("X-QA", "1")] }];
    const rules = [twoRules[0], { matches, backendRefs: [ref("canary", 1)] }];
    const added = await settle(route(rules), { managedRoutes: [qa] }, store);
    expect((await settle(added)).spec.rules).toEqual(rules);
  });

  test("of two Rollouts that share a route do not take its last place from each other", async () => {
    const dev = { setHeaderRoute: { ...qa.setHeaderRoute, name: "dev" } };
    const other = { rollout: "api", prefix: "api-", declared: [{ name: "dev" }], managedRoutes: [dev] };
    const theirs = { matches: under("/api"), backendRefs: [ref("api-stable"), ref("api-canary")] };
    const shared = await settle(await settle(route([twoRules[0], theirs]), { managedRoutes: [qa] }), other);
    expect(names(shared)).toEqual([undefined, undefined, "qa", "dev"]);
    expect((await plan([shared], { managedRoutes: [qa] })).changes).toEqual([]);
  });

  test("get valid names that no other managed route has", async () => {
    const managedRoutes = ["qa", "qa-1", "Beta Users"].map((name) => ({
      setHeaderRoute: { ...qa.setHeaderRoute, name },
    }));
    const added = names(await settle(route(twoRules), { managedRoutes })).slice(2);
    expect(added.join(" ")).toMatch(/^qa qa-2 qa-1 qa-1-1 (beta-users-\w{10}) \1-1$/);
  });

  test("have one match each if they replace a prefix", async () => {
    const filters = [{ type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch" } } }];
    const { spec } = await settle(route([{ ...twoRules[0], filters }]), {
      managedRoutes: [qa, mirror({ method: { exact: "GET" } })],
    });
    expect(spec.rules.map(({ matches }) => matches.length)).toEqual([1, 1, 1, 1]);
  });

  test("move behind a later rule that they would tie with", async () => {
    const { metadata, spec } = await settle(route([twoRules[0]]), { managedRoutes: [qa] });
    const beta = { name: "beta", matches: [{ ...under("/a")[0], headers: [exactly("beta", "1")] }] };
    const after = await settle(route([...spec.rules, beta], metadata), { managedRoutes: [qa] });
    expect(names(after)).toEqual([undefined, "beta", "qa"]);
  });

  test("are put back in their order", async () => {
    const wanted = { managedRoutes: [mirror({})] };
    const { metadata, spec } = await settle(route([twoRules[0]]), wanted);
    expect((await settle(route(spec.rules.toReversed(), metadata), wanted)).spec).toEqual(spec);
  });

  test.each([
    ["HTTPRoute", { httpRoute: "web" }, under("/")[0]],
    ["GRPCRoute", { grpcRoute: "web" }, {}],
  ])(
    "of an empty list of matches have what the API server fills in for %s",
    async (kind, settings, filled) => {
      const before = route([{ matches: [], backendRefs: both() }], {}, kind);
      const { spec } = await settle(before, { settings, managedRoutes: [qa] });
      expect(spec.rules[1].matches).toEqual([{ ...filled, headers: [exactly("X-QA", "1")] }]);
    },
  );

  test.each([
    ["somebody else's backend", [ref("admin", 1)]],
    ["a namesake in another namespace", [ref("canary", 1, { namespace: "other" })]],
    ["both Services", both(70, 30)],
    ["no backend", undefined],
  ])("are not confused with a rule of their name that has %s", async (_name, backendRefs) => {
    const before = route([...twoRules, { name: "qa", backendRefs }]);
    expect((await settle(before)).spec.rules).toEqual(before.spec.rules);
    await expect(plan([before], { managedRoutes: [qa] })).rejects.toThrow('has another rule named "qa"');
  });

  const header = (headerValue) => ({
    setHeaderRoute: { name: "qa", match: [{ headerName: "X-QA", headerValue }] },
  });
  const pattern = (value) => [
    { ...under("/")[0], headers: [{ type: "RegularExpression", name: "X-QA", value }] },
  ];

  test.each([
    ["a prefix as text", header({ prefix: "a.b+(" }), undefined, pattern("^a\\.b\\+\\(.*")],
    ["a pattern as given", header({ regex: "a.b" }), undefined, pattern("a.b")],
    [
      "the rule's own headers too",
      qa,
      [{ headers: [exactly("A", "b")] }],
      [{ headers: [exactly("A", "b"), exactly("X-QA", "1")] }],
    ],
    [
      "nothing that contradicts",
      qa,
      [{ headers: [exactly("x-qa", "2")] }, {}],
      [{ headers: [exactly("X-QA", "1")] }],
    ],
    ["the step's path when narrower", mirror({ path: { prefix: "/a/b" } }), under("/a"), under("/a/b")],
    ["the rule's path when narrower", mirror({ path: { prefix: "/a/" } }), under("/a/b"), under("/a/b")],
    [
      "whole path segments",
      mirror({ path: { prefix: "/a" } }),
      [...under("/ab"), ...under("/a")],
      under("/a"),
    ],
    ["one method", mirror({ method: { exact: "GET" } }), [{ method: "PUT" }, {}], [{ method: "GET" }]],
  ])("match %s", async (_name, managed, matches, expected) => {
    const { spec } = await settle(route([{ matches, backendRefs: both() }]), { managedRoutes: [managed] });
    expect(spec.rules.find(({ name }) => name).matches).toEqual(expected);
  });
});

describe("the in-progress label", () => {
  const named = { httpRoute: "web", inProgressLabelKey: "busy", inProgressLabelValue: "yes" };

  test.each([
    ["is set with a weight", {}, { [IN_PROGRESS]: "in-progress" }],
    ["is set with only a header rule", { weight: 0, managedRoutes: [qa] }, { [IN_PROGRESS]: "in-progress" }],
    ["can be renamed", { settings: named }, { busy: "yes" }],
    ["can be turned off", { settings: { httpRoute: "web", disableInProgressLabel: true } }, undefined],
  ])("%s, and leaves nothing behind", async (_name, wanted, labels) => {
    const during = await settle(route(), wanted);
    expect(during.metadata.labels).toEqual(labels);
    const { metadata } = await settle(during, { weight: 0 });
    expect({ ...metadata.labels, ...metadata.annotations }).toEqual({});
  });

  test("stays until the last of the Rollouts that share a route is at rest", async () => {
    const other = { rollout: "api", prefix: "api-" };
    const shared = route([{ backendRefs: both() }, { backendRefs: [ref("api-stable"), ref("api-canary")] }]);
    const oneLeft = await settle(await settle(await settle(shared), other), { weight: 0 });
    expect(oneLeft.metadata.labels).toEqual({ [IN_PROGRESS]: "in-progress" });
    expect((await plan([oneLeft], other)).changes).toEqual([]);
    expect((await settle(oneLeft, { ...other, weight: 0 })).metadata.labels).toEqual({});
  });

  test("survives a damaged annotation", async () => {
    const { metadata } = await settle(route(undefined, { annotations: { [ADDITIONS_ANNOTATION]: "[{" } }));
    expect(JSON.parse(metadata.annotations[ADDITIONS_ANNOTATION])).toHaveProperty(
      ["shop/web", "label"],
      IN_PROGRESS,
    );
  });
});

describe("verification", () => {
  const report = (accepted, resolved, observedGeneration = 2, name = "edge") => ({
    parentRef: { name, namespace: "shop" },
    conditions: [
      { type: "Accepted", status: accepted, observedGeneration },
      { type: "ResolvedRefs", status: resolved, observedGeneration },
    ],
  });
  const good = report("True", "True");

  test.each([
    ["cannot tell without a report", 30, [], undefined],
    ["passes when accepted and resolved", 30, [good], true],
    ["waits for the current generation", 30, [report("True", "True", 1)], false],
    ["waits for every parent", 30, [good, report("False", "True")], false],
    ["waits for the canary to resolve", 30, [report("True", "False")], false],
    ["lets an unresolved canary be drained", 0, [report("True", "False")], true],
    ["ignores a former parent", 30, [good, report("True", "True", 1, "old")], true],
    ["ignores a policy's report", 30, [good, { ...good, conditions: [{ type: "PolicyAffected" }] }], true],
  ])("%s", async (_name, weight, parents, verified) => {
    expect((await plan([{ ...route(), status: { parents } }], { weight })).verified).toBe(verified);
  });
});

describe("a managedRouteError", () => {
  const abroad = { httpRoute: "web", namespace: "edge" };
  const ours = { backendRefs: both(1, 1, { namespace: "shop" }) };
  const rewrite = [{ type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch" } } }];
  const deep = { managedRoutes: [mirror({ path: { prefix: "/a/b" } })] };

  test.each([
    ["names no route", route(), { settings: {} }],
    ['Unrecognized key: "httproute"', route(), { settings: { httproute: "web" } }],
    ["httpRoutes.0: Invalid value", route(), { settings: { httpRoutes: ["web"] } }],
    [
      'grpcRoutes[0].name: Invalid value: "web": GRPCRoute not found',
      route(),
      { settings: { grpcRoutes: [{ name: "web" }] } },
    ],
    ["selects no HTTPRoute", route(), { settings: { httpRouteSelector: { matchLabels: { a: "b" } } } }],
    ["backendRef was not found in httpRoute", route([{ backendRefs: [ref("stable")] }]), {}],
    ['"canary" of namespace "shop"', route(undefined, { namespace: "edge" }), { settings: abroad }],
    [
      "cannot be chosen",
      route([ours], { namespace: "edge" }),
      { settings: { ...abroad, inProgressLabelKey: "public" } },
    ],
    [
      "no backends outside",
      route([ours, { backendRefs: [ref("theirs")] }], { namespace: "edge" }),
      { settings: abroad, managedRoutes: [qa] },
    ],
    [
      "listed with useHeaderRoutes",
      route(),
      { settings: { httpRoutes: [{ name: "web" }] }, managedRoutes: [qa] },
    ],
    [
      "named by httpRoute,",
      route(undefined, {}, "GRPCRoute"),
      { settings: { grpcRoute: "web" }, managedRoutes: [mirror({})] },
    ],
    [
      "at most 16 rules",
      route(Array.from({ length: 9 }, (_, index) => ({ matches: under(`/${index}`), backendRefs: both() }))),
      { managedRoutes: [qa] },
    ],
    [
      "matched twice",
      route([{ matches: [{ headers: [exactly("x-qa", "1")] }], backendRefs: both() }]),
      { managedRoutes: [qa] },
    ],
    [
      "would outrank rules[1] and take some of its requests",
      route([
        { backendRefs: both() },
        { matches: [{ queryParams: [exactly("beta", "1")] }], backendRefs: [ref("other")] },
      ]),
      { managedRoutes: [qa] },
    ],
    ["HTTPRouteRequestPercentageMirror", route(), { managedRoutes: [mirror({}, 50)] }],
    ["only be matched by exact", route(), { managedRoutes: [mirror({ method: { prefix: "P" } })] }],
    [
      "cannot be combined",
      route([{ matches: under("/a"), backendRefs: both() }]),
      { managedRoutes: [mirror({ path: { regex: ".*" } })] },
    ],
    ["URLRewrite", route([{ matches: under("/a"), filters: rewrite, backendRefs: both() }]), deep],
    [
      "matches none of the requests",
      route([{ backendRefs: both() }, { matches: under("/a"), backendRefs: [ref("other")] }]),
      deep,
    ],
  ])("says: %s", async (message, object, wanted) => {
    await expect(plan([object], wanted)).rejects.toMatchObject({
      name: "RouterConfigError",
      message: expect.stringContaining(message),
    });
  });
});

test("a refusal does not show what another route matches, which may be a secret", async () => {
  const matches = [{ queryParams: [exactly("token", "s3cret")] }];
  const other = route([{ matches, backendRefs: [ref("other")] }], { name: "other" });
  await expect(plan([route(), other], { managedRoutes: [qa] })).rejects.toThrow(
    /would outrank route "shop\/other" and take some of its requests$/,
  );
});

test.each([[null], ["web"], [{ httpRoutes: 3 }]])("settings of %j have no targets", (settings) => {
  expect(
    gatewayApi.targets({ plugins: { [GATEWAY_API_PLUGIN]: settings } }, { namespace: "shop", name: "web" }),
  ).toEqual([]);
});

test.each([
  [1_000_000, 0],
  [1_000_001, 1],
])("a maxTrafficWeight of %i has %i errors", (maxTrafficWeight, count) => {
  expect([...gatewayApi.validate({}, { trafficRouting: { maxTrafficWeight } })]).toHaveLength(count);
});
