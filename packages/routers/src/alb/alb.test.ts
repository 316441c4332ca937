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
