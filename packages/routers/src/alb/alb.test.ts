import { expect, test } from "@jest/globals";
import { settle, splitAt, stored, written } from "../testing/stored.ts";
import { albCleanup, ARGO_RECORD, OUR_RECORD } from "./annotations.ts";
import { alb } from "./index.ts";

const [ROOT, QA, QA_IF] = ["actions.stable", "actions.qa", "conditions.qa"].map(
  (key) => `alb.ingress.kubernetes.io/${key}`,
);
const group = ([name, weight]) => `{"ServiceName":"${name}","ServicePort":"80","Weight":${weight}}`;
const action = (weights, more = "") =>
  `{"Type":"forward","ForwardConfig":{"TargetGroups":[${Object.entries(weights).map(group).join()}]${more}}}`;
const path = (name, port = { name: "use-annotation" }) => ({
  path: "/*",
  backend: { service: { name, port } },
});
const site = (annotations, names = ["stable"]) =>
  stored(
    "Ingress",
    "site",
    { rules: [{ http: { paths: [path("api")] } }, { http: { paths: names.map((name) => path(name)) } }] },
    { annotations },
  );
const using = (settings = {}) => ({
  alb: { ingress: "site", servicePort: 80, ...settings },
  managedRoutes: [{ name: "qa" }],
});

const weighted = {
  [ROOT]: action({ canary: 30, stable: 70 }),
  [OUR_RECORD]: JSON.stringify({ web: [ROOT] }),
};
const header = {
  setHeaderRoute: { name: "qa", match: [{ headerName: "x-qa", headerValue: { exact: 'a"b' } }] },
};
const routed = {
  ...weighted,
  [QA]: action({ canary: 100 }),
  [QA_IF]: String.raw`[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"x-qa","values":["a\"b"]}}]`,
  [OUR_RECORD]: JSON.stringify({ web: [ROOT, QA, QA_IF] }),
};
const at = (more = {}, settings = {}) => splitAt(30, using(settings), more);

test.each([
  ["writes the action and records it", at(), site(), [site(weighted)]],
  [
    "leaves what is right, however it is spaced",
    at(),
    site({ ...weighted, [ROOT]: JSON.stringify(JSON.parse(weighted[ROOT]), null, 2) }),
    [],
  ],
  ["repairs an action that is not JSON", at(), site({ ...weighted, [ROOT]: "{" }), [site(weighted)]],
  [
    "puts experiments between canary and stable",
    at({ additional: [{ serviceName: "trial", weight: 70 }], stable: { serviceName: "stable", weight: 0 } }),
    site(weighted),
    [site({ ...weighted, [ROOT]: action({ canary: 30, trial: 70, stable: 0 }) })],
  ],
  [
    "adds stickiness",
    at({}, { stickinessConfig: { enabled: true, durationSeconds: 60 } }),
    site(weighted),
    [
      site({
        ...weighted,
        [ROOT]: action(
          { canary: 30, stable: 70 },
          ',"TargetGroupStickinessConfig":{"Enabled":true,"DurationSeconds":60}',
        ),
      }),
    ],
  ],
  [
    "adds a header route to the weighted rule alone",
    at({ managedRoutes: [header] }),
    site(weighted),
    [site(routed, ["qa", "stable"])],
  ],
  [
    "leaves a header route that is in place",
    at({ managedRoutes: [header] }),
    site(routed, ["qa", "stable"]),
    [],
  ],
  [
    "removes it, even when no longer listed",
    splitAt(30, { alb: using().alb }),
    site(routed, ["qa", "stable"]),
    [site(weighted)],
  ],
  [
    "keeps another Rollout's record",
    at(),
    site({ [OUR_RECORD]: '{"api":["k"]}' }),
    [site({ ...weighted, [OUR_RECORD]: JSON.stringify({ api: ["k"], web: [ROOT] }) })],
  ],
  [
    "moves its entry out of Argo Rollouts' record, which keeps the other Rollouts'",
    at(),
    site({ [ROOT]: weighted[ROOT], [ARGO_RECORD]: JSON.stringify({ api: ["k"], web: [ROOT] }) }),
    [site({ ...weighted, [ARGO_RECORD]: '{"api":["k"]}' })],
  ],
  [
    "removes a header route that only Argo Rollouts' record lists",
    at(),
    site({ ...routed, [OUR_RECORD]: undefined, [ARGO_RECORD]: routed[OUR_RECORD] }, ["qa", "stable"]),
    [site(weighted)],
  ],
  [
    "returns a former action to stable",
    at({}, { rootService: "root", annotationPrefix: "p" }),
    site(weighted, ["root"]),
    [
      site(
        {
          [ROOT]: action({ stable: 100 }),
          "p/actions.root": weighted[ROOT],
          [OUR_RECORD]: '{"web":["p/actions.root"]}',
        },
        ["root"],
      ),
    ],
  ],
])("%s", async (_name, split, ingress, versions) => {
  expect(await settle(alb, split, [ingress])).toEqual(versions);
});

test.each([
  ['Ingress "gone" not found', at({}, { ingress: "", ingresses: ["site", "gone"] }), site()],
  ["has no rules using service root", at({}, { rootService: "root" }), site()],
  [
    "with the port name use-annotation",
    at(),
    stored("Ingress", "site", { rules: [{ http: { paths: [path("stable", { number: 80 })] } }] }),
  ],
  ['is managed by Rollout "api"', at(), site({ [OUR_RECORD]: JSON.stringify({ api: [ROOT] }) })],
  ['is managed by Rollout "old"', at(), site({ [ARGO_RECORD]: JSON.stringify({ old: [ROOT] }) })],
  ["is not a JSON object of lists", at(), site({ [OUR_RECORD]: "web" })],
  ["between 1 and 604800", at({}, { stickinessConfig: { enabled: true, durationSeconds: 0 } }), site()],
  ["between 1 and 65535", at({}, { servicePort: 0 }), site()],
  ["cannot be named like the weighted action", at({}, { rootService: "qa" }), site({}, ["qa"])],
])("rejects: %s", async (message, split, ingress) => {
  await expect(settle(alb, split, [ingress])).rejects.toThrow(message);
});

const qa = (...match) => ({
  name: "qa",
  match: match.map(([headerName, exact]) => ({ headerName, headerValue: { exact } })),
});
const withRoute = (...match) => at({ managedRoutes: [{ setHeaderRoute: qa(...match) }] });
const byHeader = (httpHeaderName, ...values) => ({
  field: "http-header",
  httpHeaderConfig: { httpHeaderName, values },
});
const ROOT_IF = "alb.ingress.kubernetes.io/conditions.stable";
const office = { Field: "source-ip", SourceIpConfig: { Values: ["10.0.0.0/8", "192.168.0.0/16"] } };

test.each([
  ["keeps a source-ip", [office], [["x-qa", "1"]], [office, byHeader("x-qa", "1")]],
  [
    "keeps its base's header beside its own",
    [byHeader("x-qa", "*")],
    [["x-qa", "1"]],
    [byHeader("x-qa", "*"), byHeader("x-qa", "1")],
  ],
  [
    "needs each of two headers",
    [],
    [
      ["a", "1"],
      ["b", "2"],
    ],
    [byHeader("a", "1"), byHeader("b", "2")],
  ],
  [
    "takes any value of one header",
    [],
    [
      ["a", "1"],
      ["A", "2"],
      ["a", "1"],
    ],
    [byHeader("a", "1", "2")],
  ],
])("a header route %s", async (_name, base, match, conditions) => {
  const [{ metadata }] = await settle(alb, withRoute(...match), [site({ [ROOT_IF]: JSON.stringify(base) })]);
  expect(JSON.parse(metadata.annotations[QA_IF])).toEqual(conditions);
});

test("a header route follows its base's conditions and rewrites, and takes its copies away with it", async () => {
  const [ROOT_AS, QA_AS] = ["stable", "qa"].map((name) => `alb.ingress.kubernetes.io/transforms.${name}`);
  const users = { [ROOT_IF]: JSON.stringify([office]), [ROOT_AS]: '[{"type":"url-rewrite"}]' };
  const [routing] = await settle(alb, at({ managedRoutes: [header] }), [
    site({ ...routed, ...users }, ["qa", "stable"]),
  ]);
  expect(routing.metadata.annotations).toMatchObject({
    [QA_IF]: expect.stringContaining("source-ip"),
    [QA_AS]: users[ROOT_AS],
  });
  expect(await settle(alb, at(), [routing])).toEqual([site({ ...weighted, ...users })]);
});

test("a header route stays behind the paths that are ahead of its base", async () => {
  const [{ spec }] = await settle(alb, at({ managedRoutes: [header] }), [
    site(routed, ["qa", "admin", "stable"]),
  ]);
  expect(spec.rules[1].http.paths).toEqual([path("admin"), path("qa"), path("stable")]);
});

const under = (host, prefix, annotations = {}) =>
  stored(
    "Ingress",
    "site",
    { rules: [{ host, http: { paths: [{ ...path("stable"), path: prefix, pathType: "Prefix" }] } }] },
    { annotations },
  );
const AUTH = "alb.ingress.kubernetes.io/auth-type";

test.each([
  [
    "shop.example/api would have 6 condition values",
    "1",
    [under("shop.example", "/api", { [ROOT_IF]: JSON.stringify([office]) })],
  ],
  ["would have 7 wildcards", "*a*b*c*d*", [under("*.example", "/")]],
  ["is not a JSON list of conditions", "1", [site({ [ROOT_IF]: "{" })]],
  [
    "is named like a Service in its paths",
    "1",
    [
      stored("Ingress", "site", {
        rules: [{ http: { paths: [path("qa", { number: 80 }), path("stable")] } }],
      }),
    ],
  ],
  [
    "would not keep its authentication",
    "1",
    [site({ [AUTH]: "oidc" }), stored("Service", "canary", {}, { annotations: { [AUTH]: "none" } })],
  ],
])("a header route is refused: %s", async (message, value, objects) => {
  await expect(settle(alb, withRoute(["x-qa", value]), objects)).rejects.toThrow(message);
});

test("a header route may have exactly as many values as AWS allows", async () => {
  const ingress = under("shop.example", "/", { [ROOT_IF]: JSON.stringify([office]) });
  expect(await settle(alb, withRoute(["x-qa", "1"]), [ingress])).toHaveLength(1);
});

test.each([
  ["at most 3 values", qa(["a", "1"], ["a", "2"], ["a", "3"], ["A", "4"])],
  ["1 to 128 characters", qa(["a", "x".repeat(129)])],
  ["other than Host", qa(["Host", "a"])],
  ["at most 40 characters", qa(["x".repeat(41), "a"])],
  ["at most 52 characters", { ...qa(["a", "1"]), name: "x".repeat(53) }],
  ["only exact", qa(["a", undefined])],
])("a step is invalid: %s", (detail, setHeaderRoute) => {
  expect([...alb.validateStep("step", { setHeaderRoute })]).toMatchObject([
    { detail: expect.stringContaining(detail) },
  ]);
});

test("a release sends everything to stable, and leaves other Rollouts' annotations", () => {
  const managed = JSON.stringify({ api: ["k"], web: [ROOT, QA, QA_IF] });
  const held = site({ ...routed, k: "theirs", [OUR_RECORD]: managed }, ["qa", "stable"]);
  expect(written(albCleanup.release(held, { name: "web" }))).toEqual(
    site({ [ROOT]: action({ stable: 100 }), k: "theirs", [OUR_RECORD]: '{"api":["k"]}' }),
  );
});

test("a Rollout that only Argo Rollouts' record lists is released too", () => {
  const held = site({ [ROOT]: weighted[ROOT], [ARGO_RECORD]: weighted[OUR_RECORD] });
  expect(albCleanup.managersOf(held)).toEqual(["web"]);
  expect(written(albCleanup.release(held, { name: "web" }))).toEqual(
    site({ [ROOT]: action({ stable: 100 }) }),
  );
});

test("after a move back, our entry goes once Argo Rollouts has made its own", () => {
  const argos = { [ROOT]: weighted[ROOT], [ARGO_RECORD]: weighted[OUR_RECORD] };
  expect(albCleanup.handOver(site(weighted), "web")).toBeUndefined();
  expect(written(albCleanup.handOver(site({ ...weighted, ...argos }), "web"))).toEqual(site(argos));
  expect(albCleanup.handOver(site(argos), "web")).toBeUndefined();
});
