// A header or mirror route changes only what its step says, and only for requests that the Rollout already had.
import assert from "node:assert";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { gatewayApi } from "./gateway-api/index.ts";
import { istio } from "./istio/index.ts";
import { RouterConfigError } from "./router.ts";
import { fitsAll, fitsGateway, fitsText, throughGateway, throughIstio } from "./testing/requests.ts";
import { settle, splitAt, stored } from "./testing/stored.ts";

const options = {
  numRuns: Number(process.env.PROPERTY_RUNS ?? 120),
  seed: Number(process.env.PROPERTY_SEED ?? 1),
};

const among = fc.constantFrom;
const seldom = (arbitrary) => fc.oneof({ weight: 2, arbitrary: among(undefined) }, { weight: 1, arbitrary });
const record = (fields) => fc.record(fields).map((value) => JSON.parse(JSON.stringify(value)));
const few = (arbitrary, maxLength) => fc.array(arbitrary, { minLength: 1, maxLength });

const REQUESTS = [
  "/",
  "/shop",
  "/shop/cart",
  "/shop/cart/7",
  "/SHOP/Cart",
  "/shopping",
  "/api",
  "/api/cart",
].flatMap((path) =>
  [{}, { a: "1" }, { b: "12" }, { a: "1", b: "1" }, { a: "1", c: "1" }, { a: "1", b: "1", c: "1" }].flatMap(
    (headers) =>
      [
        ["GET", {}, 80],
        ["GET", { q: "1" }, 81],
        ["PUT", {}, 81],
        ["PUT", { q: "1" }, 80],
      ].map(([method, query, port]) => ({ path, headers, method, query, port })),
  ),
);

const [A, B, C] = [{ a: { exact: "1" } }, { b: { prefix: "1" } }, { c: { exact: "1" } }];
const PATHS = [
  { prefix: "/" },
  { prefix: "/shop" },
  { prefix: "/shop/cart" },
  { exact: "/shop/cart" },
  { prefix: "/api" },
];
const PATTERNS = [".*", "/shop/.*", "/api/(cart|x)", "/shop/?", "/api|/shop"].map((regex) => ({ regex }));

const headerStep = among(A, B, { ...A, ...B }).map((headers) => ({
  setHeaderRoute: {
    name: "qa",
    match: Object.entries(headers).map(([headerName, headerValue]) => ({ headerName, headerValue })),
  },
}));
const mirrorStep = (paths) =>
  few(
    record({
      path: fc.option(among(...paths), { nil: undefined }),
      method: seldom(among({ exact: "GET" })),
      headers: seldom(among(A, C)),
    }),
    2,
  ).map((match) => ({ setMirrorRoute: { name: "shadow", match } }));
const stepsWith = (paths) =>
  fc.tuple(headerStep, mirrorStep(paths)).chain((both) => fc.shuffledSubarray(both, { minLength: 1 }));

const managedRoutes = [{ name: "qa" }, { name: "shadow" }];
const part = (steps, key) => steps.find((step) => key in step)?.[key].match ?? [];
const hasHeader =
  ({ headers }) =>
  ({ headerName, headerValue }) =>
    fitsText(headerValue, headers[headerName]);

/** Runs `check` on the first object as the steps leave it. A refusal changes no request, but must not be the rule. */
async function expectToHold(router, cases, check) {
  let carried = 0;
  await fc.assert(
    fc.asyncProperty(cases, async ({ routing, steps, objects, context = [] }) => {
      const at = (wanted, all) =>
        settle(router, splitAt(30, routing, { managedRoutes: wanted }), [...all, ...context]);
      const versions = await at(steps, objects).catch((error) =>
        assert(error instanceof RouterConfigError, error),
      );
      if (versions === undefined) return;
      carried++;
      const after = [versions.at(-1), ...objects.slice(1)];
      for (const request of REQUESTS) check(steps, objects, after, request);
      expect((await at([], after)).at(-1).spec).toEqual(objects[0].spec);
    }),
    options,
  );
  expect(carried).toBeGreaterThan(options.numRuns / 2);
}

test("Istio", async () => {
  const match = record({
    uri: fc.option(among(...PATHS, PATTERNS[1]), { nil: undefined }),
    ignoreUriCase: seldom(among(true)),
    method: seldom(among({ exact: "GET" }, { exact: "PUT" })),
    headers: seldom(among(C, { b: { exact: "12" } })),
    withoutHeaders: seldom(among(C)),
    queryParams: seldom(among({ q: { exact: "1" } })),
    port: seldom(among(80)),
  });
  const routes = record({
    match: fc.option(few(match, 2), { nil: undefined, freq: 3 }),
    rewrite: seldom(among({ uri: "/" }, { uri: "/v2" })),
  });
  const to = (host, weight) => ({
    destination: { host, port: { number: 80 } },
    weight,
    headers: { response: { set: { host } } },
  });
  const [split, theirs] = [[to("stable", 70), to("canary", 30)], [to("other", 100)]];
  const cases = fc
    .tuple(
      fc.array(fc.tuple(routes, fc.boolean()), { maxLength: 3 }),
      routes,
      fc.nat(3),
      seldom(among(...PATHS.slice(1), PATTERNS[2])),
      stepsWith([...PATHS, ...PATTERNS]),
    )
    .map(([more, own, place, elsewhere, steps]) => {
      const http = more.toSpliced(place, 0, [own, true]).map(([route, isOurs], index) => ({
        ...route,
        name: `r${index}`,
        timeout: `${index}s`,
        route: isOurs ? split : theirs,
      }));
      const names = http.filter(({ route }) => route === split).map(({ name }) => name);
      const site = { hosts: ["site"], gateways: ["edge"] };
      const neighbour = stored("VirtualService", "api", {
        ...site,
        http: [{ match: [{ uri: elsewhere }], route: theirs }],
      });
      return {
        steps,
        routing: { managedRoutes, istio: { virtualService: { name: "web", routes: names } } },
        objects: [stored("VirtualService", "web", { ...site, http }), ...(elsewhere ? [neighbour] : [])],
      };
    });

  await expectToHold(istio, cases, (steps, before, after, request) => {
    const [was, is] = [before, after].map((objects) => throughIstio(objects, request));
    const outcome = ({ route, path }) => ({ request, path, timeout: route?.timeout, backends: route?.route });
    const isOurs = was.route?.route === split;
    // Any one header is enough.
    const isPicked = isOurs && part(steps, "setHeaderRoute").some(hasHeader(request));
    assert.deepEqual(outcome(is), { ...outcome(was), ...(isPicked && { backends: [to("canary", 100)] }) });

    const fitsMirror = (path) =>
      part(steps, "setMirrorRoute").some(
        (each) =>
          fitsText(each.path, path) &&
          fitsText(each.method, request.method) &&
          fitsAll(each.headers, request.headers),
      );
    if (request.path === request.path.toLowerCase())
      assert.equal(
        is.route?.mirror !== undefined,
        isOurs && !isPicked && fitsMirror(request.path),
        JSON.stringify(request),
      );
  });
});

const exactly = (name) => ({ type: "Exact", name, value: "1" });
const asPath = ({ exact, prefix }) =>
  exact ? { type: "Exact", value: exact } : { type: "PathPrefix", value: prefix };
const headers = seldom(among([exactly("c")], [exactly("c"), exactly("b")]));

test.each([
  [
    "HTTPRoute",
    "httpRoute",
    {
      path: among(...PATHS.map(asPath)),
      method: seldom(among("GET", "PUT")),
      headers,
      queryParams: seldom(among([exactly("q")])),
    },
    stepsWith(PATHS),
  ],
  [
    "GRPCRoute",
    "grpcRoute",
    {
      method: among(
        undefined,
        { service: "shop" },
        { service: "api" },
        { method: "cart" },
        { service: "shop", method: "cart" },
      ),
      headers,
    },
    fc.tuple(headerStep),
  ],
])("%s", async (kind, setting, match, allSteps) => {
  const [split, theirs] = [
    [
      { name: "stable", weight: 70 },
      { name: "canary", weight: 30 },
    ],
    [{ name: "other" }],
  ];
  const matches = few(record(match), 2);
  const context = [
    stored("Gateway", "edge", { gatewayClassName: "class" }),
    {
      kind: "GatewayClass",
      metadata: { name: "class" },
      status: { supportedFeatures: ["HTTPRouteRequestMirror"] },
    },
  ];
  const route = (name, year, rules) =>
    stored(
      kind,
      name,
      { parentRefs: [{ name: "edge" }], rules },
      { uid: name, creationTimestamp: `${year}-01-01T00:00:00Z` },
    );
  const cases = fc
    .tuple(
      fc.array(fc.tuple(matches, fc.boolean()), { maxLength: 3 }),
      matches,
      fc.nat(3),
      seldom(matches),
      among(2020, 2030),
      allSteps,
    )
    .map(([more, own, place, elsewhere, year, steps]) => {
      const rules = more.toSpliced(place, 0, [own, true]).map(([each, isOurs], index) => ({
        matches: each,
        backendRefs: isOurs ? split : theirs,
        timeouts: { request: `${index}s` },
        sessionPersistence: { sessionName: `s${index}` },
        filters: [{ type: "ExtensionRef", extensionRef: { name: `f${index}` } }],
      }));
      return {
        steps,
        context,
        routing: { managedRoutes, plugins: { [gatewayApi.name]: { [setting]: "web" } } },
        objects: [
          route("web", 2025, rules),
          ...(elsewhere ? [route("api", year, [{ matches: elsewhere, backendRefs: theirs }])] : []),
        ],
      };
    });

  await expectToHold(gatewayApi, cases, (steps, before, after, request) => {
    const oldestFirst = (a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp);
    const [was, is] = [before, after].map((objects) =>
      throughGateway(objects.toSorted(oldestFirst), request),
    );
    const outcome = ({ name: _name, matches: _matches, filters = [], ...rule } = {}) => ({
      request,
      ...rule,
      filter: filters[0],
    });
    const [isOurs, wanted] = [was?.backendRefs === split, part(steps, "setHeaderRoute")];
    // All the headers are needed.
    const isPicked = isOurs && wanted.length > 0 && wanted.every(hasHeader(request));
    assert.deepEqual(outcome(is), {
      ...outcome(was),
      ...(isPicked && { backendRefs: [{ name: "canary", weight: 1 }] }),
    });

    const fitsMirror = part(steps, "setMirrorRoute").some(
      (each) =>
        fitsGateway({ path: each.path && asPath(each.path), method: each.method?.exact }, request) &&
        fitsAll(each.headers, request.headers),
    );
    assert.equal(is?.filters?.length === 2, isOurs && !isPicked && fitsMirror, JSON.stringify(request));
  });
});
