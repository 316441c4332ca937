import { describe, expect, test } from "@jest/globals";
import { MANAGED_BY_ANNOTATION, POD_HASH_LABEL } from "@slipway/resources";
import { settle, splitAt, stored, written } from "../testing/stored.ts";
import { istio } from "./index.ts";
import { subsetCleanup } from "./subsets.ts";

const to = (host, weight, more = {}) => ({ destination: { host, ...more }, weight });
const pair = (weight, suffix = "") => [to(`stable${suffix}`, 100 - weight), to(`canary${suffix}`, weight)];
const primary = (route, more = {}) => ({ name: "primary", route, ...more });
const service = (spec, metadata = {}) => stored("VirtualService", "web", spec, metadata);
const using = (selection = {}, more = {}) => ({
  istio: { virtualService: { name: "web", ...selection } },
  ...more,
});
const other = { name: "other", route: [to("other", 100)] };
const header = {
  setHeaderRoute: {
    name: "qa",
    match: ["a", "b"].map((headerName) => ({ headerName, headerValue: { exact: "1" } })),
  },
};
const headerRoute = {
  name: "qa",
  match: [{ headers: { a: { exact: "1" } } }, { headers: { b: { exact: "1" } } }],
  route: [to("canary", 100)],
};
const managing = using({ routes: ["primary"] }, { managedRoutes: [{ name: "qa" }] });

describe("weights", () => {
  test.each([
    ["short hosts", 30, pair(0), pair(30)],
    ["qualified hosts", 30, pair(0, ".shop.svc.cluster.local"), pair(30, ".shop.svc.cluster.local")],
    ["a zero is written", 100, [to("stable", 100), to("canary")], pair(100)],
    [
      "unknown fields stay",
      30,
      [{ ...to("stable", 100), headers: { x: 1 } }, to("canary", 0)],
      [{ ...to("stable", 70), headers: { x: 1 } }, to("canary", 30)],
    ],
    [
      "another destination's weight comes out of stable's",
      30,
      [to("old", 20), ...pair(0)],
      [to("old", 20), to("stable", 50), to("canary", 30)],
    ],
    [
      "and then out of the canary's",
      100,
      [to("old", 20), ...pair(0)],
      [to("old", 20), to("stable", 0), to("canary", 80)],
    ],
    [
      "a namesake in another namespace is another destination",
      30,
      [to("canary.bank", 10), ...pair(0)],
      [to("canary.bank", 10), to("stable", 60), to("canary", 30)],
    ],
  ])("%s", async (_name, weight, before, after) => {
    const versions = await settle(istio, splitAt(weight, using()), [service({ http: [primary(before)] })]);
    expect(versions.map(({ spec }) => spec)).toEqual([{ http: [primary(after)] }]);
  });

  const tls = (port, ...sniHosts) => ({ match: [{ port, sniHosts }], route: pair(0) });
  const spec = {
    http: [primary(pair(0))],
    tls: [tls(443, "a", "b"), tls(443, "a"), tls(8443, "c")],
    tcp: [{ match: [{ port: 1 }], route: other.route }],
  };
  test.each([
    [{ tlsRoutes: [{ port: 443 }] }, [30, 30, 30, 0]],
    [{ tlsRoutes: [{ sniHosts: ["b", "a"] }] }, [30, 30, 0, 0]],
    [{ tlsRoutes: [{ port: 443, sniHosts: ["a"] }, { port: 8443 }] }, [30, 0, 30, 30]],
    [{ routes: ["primary"] }, [30, 0, 0, 0]],
  ])("routes are chosen by %j", async (selection, weights) => {
    const [{ spec: after }] = await settle(istio, splitAt(30, using(selection)), [service(spec)]);
    expect([...after.http, ...after.tls].map(({ route }) => route[1].weight)).toEqual(weights);
    expect(after.tcp).toEqual(spec.tcp);
  });

  test("a list of HTTP routes is passed over if there are only TLS routes, but not if that leaves none", async () => {
    const split = splitAt(30, using({ routes: ["primary"] }));
    const [{ spec: after }] = await settle(istio, split, [service({ tls: [tls(443, "a")] })]);
    expect(after.tls[0].route).toEqual(pair(30));
    await expect(settle(istio, split, [service({ tls: spec.tls })])).rejects.toThrow(
      "has none of the routes",
    );
  });

  test("every VirtualService is visited, and one that is listed twice is written once", async () => {
    const virtualServices = [
      { name: "done" },
      { name: "web", routes: ["primary"] },
      { name: "web.shop", routes: ["second"] },
    ];
    const routes = (weight) => ({ http: [primary(pair(weight)), primary(pair(weight), { name: "second" })] });
    const objects = [stored("VirtualService", "done", { http: [primary(pair(30))] }), service(routes(0))];
    expect(await settle(istio, splitAt(30, { istio: { virtualServices } }), objects)).toMatchObject([
      service(routes(30)),
    ]);
  });

  test("an experiment is added with a port of its own Service, and only it is removed again", async () => {
    const before = service({ http: [primary([to("old", 0), ...pair(0, ".shop")])] });
    const additional = [{ serviceName: "trial", weight: 20 }];
    const trial = stored("Service", "trial", { ports: [{ port: 9090 }, { name: "http", port: 8080 }] });
    const [during] = await settle(istio, splitAt(0, using(), { additional }), [before, trial]);
    expect(during.spec.http[0].route).toEqual([
      to("old", 0),
      to("stable.shop", 80),
      to("canary.shop", 0),
      to("trial.shop", 20, { port: { number: 8080 } }),
    ]);
    const [after] = await settle(istio, splitAt(0, using()), [during]);
    expect([after.spec, after.metadata.annotations]).toEqual([before.spec, {}]);
  });
});

describe("managed routes", () => {
  test.each([
    [
      "one goes directly before the weighted route, matching any of its headers",
      [header],
      [other, primary(pair(0))],
      [[other, headerRoute, primary(pair(0))]],
    ],
    [
      "one that is no longer wanted goes",
      [],
      [headerRoute, other, primary(pair(0))],
      [[other, primary(pair(0))]],
    ],
    [
      "one behind the weighted route moves",
      [header],
      [primary(pair(0)), headerRoute],
      [[headerRoute, primary(pair(0))]],
    ],
    ["one that is in place stays", [header], [other, headerRoute, primary(pair(0))], []],
    [
      "an absent zero causes no write",
      [header],
      [headerRoute, primary([to("stable", 100), to("canary")])],
      [],
    ],
  ])("%s", async (_name, managedRoutes, http, after) => {
    const versions = await settle(istio, splitAt(0, managing, { managedRoutes }), [service({ http })]);
    expect(versions.map(({ spec }) => spec.http)).toEqual(after);
  });
});

describe("a managed route's scope and settings", () => {
  const shop = primary(pair(0), {
    match: [
      {
        uri: { prefix: "/shop/" },
        gateways: ["edge"],
        authority: { exact: "site" },
        sourceLabels: { app: "ui" },
      },
    ],
    rewrite: { uri: "/", authority: "inner" },
    retries: { attempts: 3 },
    corsPolicy: { allowMethods: ["GET"] },
  });
  const mirror = (path) => ({ setMirrorRoute: { name: "qa", match: [{ path }], percentage: 5 } });
  const added = async (step, base, ...others) => {
    const [{ spec }] = await settle(istio, splitAt(0, managing, { managedRoutes: [step] }), [
      service({ http: [base] }),
      ...others,
    ]);
    return spec.http.slice(0, -1);
  };
  const root = (prefix, more = {}) =>
    stored(
      "VirtualService",
      prefix,
      { http: [{ match: [{ uri: { prefix } }], delegate: { name: "web", namespace: "shop" }, ...more }] },
      { namespace: "edge" },
    );
  const rewriting = { rewrite: { uri: "/v2" } };

  test("are the weighted route's", async () => {
    const match = headerRoute.match.map((each) => ({ ...shop.match[0], ...each }));
    expect(await added(header, shop)).toEqual([{ ...shop, ...headerRoute, match }]);
  });

  test.each([
    ["its own", shop, [], { uri: "/cart", authority: "inner" }],
    ["its root's", primary(pair(0)), [root("/shop", rewriting)], { uri: "/v2/cart" }],
    ["its own, of its root's prefix", primary(pair(0), rewriting), [root("/shop")], { uri: "/v2/cart" }],
  ])(
    "give the same path under a longer prefix, when the rewrite is %s",
    async (_name, base, roots, rewrite) => {
      const routes = await added(mirror({ prefix: "/shop/cart" }), base, ...roots);
      expect(routes.map((route) => [route.match[0].uri, route.rewrite])).toEqual([
        [{ prefix: "/shop/cart" }, rewrite],
      ]);
    },
  );

  test("stay within each root of a delegate, as Istio demands", async () => {
    const [{ match }] = await added(mirror({ prefix: "/" }), primary(pair(0)), root("/a"), root("/b"));
    expect(match).toEqual([{ uri: { prefix: "/a" } }, { uri: { prefix: "/b" } }]);
  });

  test.each([
    ["the step's", { regex: ".*/cart" }, {}],
    ["the weighted route's", { prefix: "/" }, { match: [{ uri: { regex: ".*/cart" } }] }],
  ])("keep %s pattern where the other takes every path", async (_name, path, base) => {
    const [{ match }] = await added(mirror(path), primary(pair(0), base));
    expect(match).toEqual([{ uri: { regex: ".*/cart" } }]);
  });

  test("include the weighted route's own mirror", async () => {
    const audit = { mirror: { host: "audit" }, mirrorPercentage: { value: 10 } };
    const mirrors = [
      { destination: audit.mirror, percentage: { value: 10 } },
      { destination: { host: "canary" }, percentage: { value: 5 } },
    ];
    expect(await added(mirror({ prefix: "/a" }), primary(pair(0), audit))).toEqual([
      { name: "qa", match: [{ uri: { prefix: "/a" } }], route: pair(0), mirrors },
    ]);
  });

  test.each([
    ["cannot match both", { regex: ".*/cart" }, shop, []],
    ["and rewrite paths as", { regex: "/shop/[0-9]+" }, shop, []],
    [
      "several paths are delegated",
      { prefix: "/a/b" },
      primary(pair(0)),
      [root("/a", rewriting), root("/b")],
    ],
  ])("are never guessed: %s", async (message, path, base, roots) => {
    await expect(added(mirror(path), base, ...roots)).rejects.toThrow(message);
  });
});

test.each([
  "site.example.edge",
  "site.example.edge.cluster.local",
  "site.example.edge.svc",
  "site.example.edge.svc.corp.internal",
])("%s is site.example in edge", (name) => {
  expect(istio.targets(using({ name }), { namespace: "shop" })).toMatchObject([
    { namespace: "edge", name: "site.example" },
  ]);
});

test("a managed route is removed even after it has left managedRoutes", async () => {
  const before = service({ http: [primary(pair(0))] }, { annotations: {} });
  const during = await settle(istio, splitAt(0, managing, { managedRoutes: [header] }), [before]);
  expect(await settle(istio, splitAt(0, using()), during)).toEqual([before]);
});

test("Rollouts that share a VirtualService and the name of a managed route leave each other's alone", async () => {
  const api = (more = {}) =>
    splitAt(0, using({ routes: ["api"] }, { managedRoutes: [{ name: "qa" }] }), {
      owner: { name: "api" },
      stable: { serviceName: "stable-api", weight: 100 },
      canary: { serviceName: "canary-api", weight: 0 },
      ...more,
    });
  const web = splitAt(0, managing, { managedRoutes: [header] });
  const http = [primary(pair(0, "-api"), { name: "api" }), primary(pair(0))];

  const one = await settle(istio, web, [service({ http })]);
  expect(await settle(istio, api(), one)).toEqual([]);
  const two = await settle(istio, api({ managedRoutes: [header] }), one);
  expect(await settle(istio, web, two)).toEqual([]);
  expect(await settle(istio, api(), two)).toEqual(one);
});

test("ping and pong keep their places when they swap roles", async () => {
  const swapped = {
    stable: { serviceName: "pong", weight: 100 },
    canary: { serviceName: "ping", weight: 0 },
  };
  const at = (ping) => service({ http: [primary([to("ping", ping), to("pong", 100 - ping)])] });
  expect(await settle(istio, splitAt(0, using(), swapped), [at(40)])).toEqual([at(0)]);
});

describe("in another namespace", () => {
  const routing = using(
    { name: "web.edge", routes: ["primary"] },
    { managedRoutes: [{ name: "qa" }, { name: "other" }] },
  );
  const shared = (...http) => [service({ http }, { namespace: "edge" })];
  const ours = primary(pair(0, ".shop"), { match: [{ uri: { prefix: "/shop" } }], rewrite: { uri: "/" } });
  const mirroring = (path) => ({ managedRoutes: [{ setMirrorRoute: { name: "qa", match: [{ path }] } }] });

  test("a header route takes only the weighted route's requests, and others' routes stay even if listed", async () => {
    const [during] = await settle(
      istio,
      splitAt(0, routing, { managedRoutes: [header] }),
      shared(other, ours),
    );
    const match = headerRoute.match.map((each) => ({ ...each, uri: { prefix: "/shop" } }));
    expect(during.spec.http).toEqual([
      other,
      { ...ours, name: "qa", match, route: [to("canary.shop", 100)] },
      ours,
    ]);
    const [after] = await settle(istio, splitAt(0, routing), [during]);
    expect(after.spec.http).toEqual([other, ours]);
  });

  test.each([
    ["/", "/shop"],
    ["/shop/cart", "/shop/cart"],
  ])("a mirror of %s covers %s", async (prefix, covered) => {
    const [{ spec }] = await settle(istio, splitAt(0, routing, mirroring({ prefix })), shared(ours));
    expect(spec.http[0].match).toEqual([{ uri: { prefix: covered } }]);
  });

  test("a mirror of other paths is rejected", async () => {
    await expect(
      settle(istio, splitAt(0, routing, mirroring({ prefix: "/api" })), shared(ours)),
    ).rejects.toThrow("matches none of the requests");
  });

  test.each(["", ".bank", ".bank.svc.cluster.local", ".shop.example.com"])(
    "stable%s is not the Rollout's Service",
    async (suffix) => {
      await expect(settle(istio, splitAt(30, routing), shared(primary(pair(0, suffix))))).rejects.toThrow(
        "has no destination",
      );
    },
  );

  test("a DestinationRule for another namespace's host gives no right to its route", async () => {
    const destinationRule = { name: "web", stableSubsetName: "a", canarySubsetName: "b" };
    const rule = stored("DestinationRule", "web", {
      host: "pay.bank",
      subsets: [{ name: "a" }, { name: "b" }],
    });
    const route = primary([to("pay.bank", 100, { subset: "a" }), to("pay.bank", 0, { subset: "b" })]);
    const split = splitAt(30, { istio: { ...routing.istio, destinationRule } });
    await expect(settle(istio, split, [...shared(route), rule])).rejects.toThrow("has no destination");
  });
});

describe("subsets", () => {
  const names = { name: "web", stableSubsetName: "stable", canarySubsetName: "canary" };
  const routing = (more = {}) => ({
    istio: { virtualService: { name: "web" }, destinationRule: { ...names, ...more } },
  });
  const routed = (weight) =>
    service({
      http: [
        primary([
          to("web.shop.svc", 100 - weight, { subset: "stable" }),
          to("web", weight, { subset: "canary" }),
        ]),
      ],
    });
  const subset = (name, hash) => ({ name, labels: { app: "web", [POD_HASH_LABEL]: hash } });
  const rule = (stable, canary, manager = "web") =>
    stored(
      "DestinationRule",
      "web",
      { host: "web", subsets: [subset("stable", stable), subset("canary", canary), { name: "legacy" }] },
      { annotations: { [MANAGED_BY_ANNOTATION]: manager } },
    );
  const pod = {
    ...stored("Pod", "pod", {}),
    status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
  };
  const at = (weight, more = {}) => splitAt(weight, routing(), more);
  const first = at(0, { canary: { serviceName: "", podTemplateHash: "v1", weight: 0 } });

  test.each([
    ["nothing is written when all is in place", at(30), [routed(30), rule("v1", "v2")], []],
    [
      "a subset is pointed before it gets weight",
      at(30),
      [routed(0), rule("v1", "v0")],
      [rule("v1", "v2"), routed(30)],
    ],
    [
      "weight leaves a subset before it is pointed elsewhere",
      at(0),
      [routed(30), rule("v1", "v0")],
      [routed(0), rule("v1", "v2")],
    ],
    [
      "both, in turn",
      at(0),
      [routed(100), rule("v0", "v1")],
      [rule("v1", "v1"), routed(0), rule("v1", "v2")],
    ],
    [
      "the stable subset is not first narrowed while pods are missing",
      first,
      [routed(0), rule(), pod],
      [rule(undefined, "v1")],
    ],
    ["it is once they are ready", first, [routed(0), rule(), pod, pod], [rule("v1", "v1")]],
    ["during an update one ready pod is enough", at(30), [routed(30), rule(), pod], [rule("v1", "v2")]],
  ])("%s", async (_name, split, objects, versions) => {
    const withoutRecord = (each) => (each.kind === "VirtualService" ? service(each.spec) : each);
    expect((await settle(istio, split, objects)).map(withoutRecord)).toEqual(versions);
  });

  describe("an Experiment's subset", () => {
    const trial = { name: "trial", labels: { [POD_HASH_LABEL]: "x1" } };
    const during = at(0, { additional: [{ serviceName: "trial", podTemplateHash: "x1", weight: 20 }] });
    const plain = rule("v1", "v2");
    const having = (last) => ({ ...plain, spec: { ...plain.spec, subsets: [...plain.spec.subsets, last] } });
    const ruleAfter = async (split, before) =>
      (await settle(istio, split, [routed(0), before])).findLast(({ kind }) => kind === plain.kind) ?? before;

    test.each([
      ["is added, and removed afterwards", plain],
      ["is adopted from Argo Rollouts", having(trial)],
    ])("%s", async (_name, before) => {
      const added = await ruleAfter(during, before);
      expect(added.spec).toEqual(having(trial).spec);
      expect(await ruleAfter(at(0), added)).toEqual(plain);
      expect(written(subsetCleanup.release(added)).spec.subsets).toHaveLength(3);
    });

    test("never replaces another subset of that name", async () => {
      const theirs = having({ name: "trial", labels: { track: "trial" } });
      expect(await ruleAfter(at(0), await ruleAfter(during, theirs))).toEqual(theirs);
    });
  });

  test.each([
    [at(0), [], 'DestinationRule "web" not found'],
    [at(0), [rule("a", "b", "api")], 'managed by Rollout "api"'],
    [
      splitAt(0, routing({ canarySubsetName: "next" }), { canary: { serviceName: "", weight: 0 } }),
      [rule()],
      'no destination for the canary subset "next"',
    ],
  ])("rejection %#", async (split, objects, message) => {
    await expect(settle(istio, split, [routed(0), ...objects])).rejects.toThrow(message);
  });
});

test.each([
  ["exactly one of istio.virtualService and istio.virtualServices", { istio: {} }, {}],
  ['VirtualService "gone" not found', using({ name: "gone" }), {}],
  ["has no routes", using(), undefined],
  ["routes must say which", using(), { http: [other, primary(pair(0))] }],
  ['no route for "primary" of routes', using({ routes: ["primary"] }), { http: [other] }],
  [
    'no route for {"port":1} of tcpRoutes',
    using({ tcpRoutes: [{ port: 1 }] }),
    { tcp: [{ route: pair(0) }] },
  ],
  [
    'http[0] of VirtualService "web" has no destination for the canary',
    using(),
    { http: [primary([to("stable")])] },
  ],
  ["more than one destination", using(), { http: [primary([...pair(0), to("canary")])] }],
  ["more than 100 in all", using(), { http: [primary([...pair(0), to("old", 500)])] }],
  [
    "also listed as a weighted one",
    { ...managing, managedRoutes: [{ name: "primary" }] },
    { http: [primary(pair(0))] },
  ],
  ["need a weighted HTTP route", using(), { tcp: [{ route: pair(0) }] }],
])("rejects: %s", async (message, routing, spec) => {
  await expect(
    settle(istio, splitAt(0, routing, { managedRoutes: [header] }), [service(spec)]),
  ).rejects.toThrow(message);
});
