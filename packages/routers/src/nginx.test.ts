import { expect, test } from "@jest/globals";
import { nginx } from "./nginx.ts";
import { owner, settle, splitAt, stored } from "./testing/stored.ts";

const P = "nginx.ingress.kubernetes.io";
const path = (name) => ({
  path: `/${name === "api" ? name : ""}`,
  backend: { service: { name, port: { number: 80 } } },
});
const rule = (...paths) => ({ http: { paths } });
const bucket = { backend: { resource: { kind: "Bucket", name: "assets" } } };
const site = (name = "site", metadata = {}) =>
  stored(
    "Ingress",
    name,
    {
      rules: [{ host: "bare" }, rule(path("api")), rule(bucket, path("stable"), path("api"))],
      defaultBackend: path("stable").backend,
    },
    metadata,
  );
const weighing = (weight) => ({ [`${P}/canary`]: "true", [`${P}/canary-weight`]: String(weight) });
const canaryIngress = (annotations, spec = {}, metadata = {}) =>
  stored(
    "Ingress",
    "web-site-canary",
    { rules: [rule(path("canary"))], ...spec },
    { annotations, ownerReferences: [owner], ...metadata },
  );
const using = (settings = {}, more = {}) => ({ nginx: { stableIngress: "site", ...settings }, ...more });

test.each([
  [
    "creates the canary Ingress from only the paths that use the stable Service",
    using(),
    [site()],
    [canaryIngress(weighing(30))],
  ],
  ["leaves a canary Ingress that is right", using(), [site(), canaryIngress(weighing(30))], []],
  [
    "repairs the weight and the rules",
    using(),
    [site(), canaryIngress(weighing(0), { rules: [], tls: [{}] })],
    [canaryIngress(weighing(30))],
  ],
  [
    "keeps what others added",
    using(),
    [site(), canaryIngress({ ...weighing(30), "x/y": "1" }, { ingressClassName: "default" })],
    [],
  ],
  [
    "notes the annotations that it writes outside the prefix",
    using({ canaryIngressAnnotations: { "x/b": "1", "x/a": "1" } }),
    [site()],
    [canaryIngress({ ...weighing(30), "x/a": "1", "x/b": "1", "slipway/managed-annotations": "x/a,x/b" })],
  ],
  [
    "removes those, and no others, when they are no longer wanted",
    using(),
    [
      site(),
      canaryIngress({ ...weighing(30), "x/a": "1", "x/y": "1", "slipway/managed-annotations": "x/a" }),
    ],
    [canaryIngress({ ...weighing(30), "x/y": "1" })],
  ],
  [
    "drops a setting that is no longer wanted",
    using(),
    [site(), canaryIngress({ ...weighing(30), [`${P}/canary-by-header`]: "x" })],
    [canaryIngress(weighing(30))],
  ],
  [
    "copies the class, and no other annotation",
    using(),
    [site("site", { annotations: { "kubernetes.io/ingress.class": "edge", [`${P}/rewrite-target`]: "/" } })],
    [canaryIngress({ ...weighing(30), "kubernetes.io/ingress.class": "edge" })],
  ],
  [
    "verbatim annotations beat prefixed ones, and the weight beats both",
    using({
      annotationPrefix: "p",
      additionalIngressAnnotations: { a: "1", "p/b": "1", c: "1" },
      canaryIngressAnnotations: { "p/c": "2", "p/canary-weight": "99" },
    }),
    [site()],
    [canaryIngress({ "p/a": "1", "p/b": "1", "p/c": "2", "p/canary": "true", "p/canary-weight": "30" })],
  ],
  [
    "states a total",
    using({}, { maxTrafficWeight: 1000 }),
    [site()],
    [canaryIngress({ ...weighing(30), [`${P}/canary-weight-total`]: "1000" })],
  ],
  [
    "visits every Ingress once, and cuts long names",
    { nginx: { stableIngresses: ["site", "x".repeat(253), "x".repeat(253)] } },
    [site(), canaryIngress(weighing(30)), site("x".repeat(253))],
    [canaryIngress(weighing(30), {}, { name: `web-${"x".repeat(242)}-canary` })],
  ],
])("%s", async (_name, routing, objects, versions) => {
  expect(await settle(nginx, splitAt(30, routing), objects)).toEqual(versions);
});

test.each([
  ['Ingress "site" not found', using(), []],
  ["exactly one of", using({ stableIngresses: ["site"] }), [site()]],
  ["has no rules using service stable", using(), [stored("Ingress", "site", { defaultBackend: {} })]],
  [
    "controlled by different object",
    using(),
    [site(), canaryIngress({}, {}, { ownerReferences: [{ ...owner, uid: "earlier" }] })],
  ],
])("rejects: %s", async (message, routing, objects) => {
  await expect(settle(nginx, splitAt(30, routing), objects)).rejects.toThrow(message);
});

test.each([1, 3, 10, 99, 100, 101, 100_000])("every weight out of %i gets its share", async (total) => {
  for (const weight of [0, 1, Math.floor(total / 2), total]) {
    const [{ metadata }] = await settle(nginx, splitAt(weight, using({}, { maxTrafficWeight: total })), [
      site(),
    ]);
    const [given, of] = ["weight", "weight-total"].map((key) =>
      Number(metadata.annotations[`${P}/canary-${key}`]),
    );
    // As ingress-nginx's balancer reads them.
    expect(given / Math.max(of, 100)).toBe(weight / total);
  }
});

test.each([
  [{ dynamicStableScale: true }, {}, 1],
  [{ dynamicStableScale: true }, { maxTrafficWeight: 1000 }, 0],
  [{}, {}, 0],
])("a total among the annotations, with %j and %j, has %i errors", (canary, more, count) => {
  const trafficRouting = using({ additionalIngressAnnotations: { "canary-weight-total": "1000" } }, more);
  expect([...nginx.validate({}, { ...canary, trafficRouting })]).toHaveLength(count);
});

const long = "a".repeat(250);

test.each([
  ["a dot at the cut", [[`${"a".repeat(245)}.b`, "site"]]],
  ["two Ingresses of a Rollout with a long name", [[long, "public", "private"]]],
  [
    "two Rollouts whose names differ after the cut",
    [
      [`${long}1`, "site"],
      [`${long}2`, "site"],
    ],
  ],
  [
    "names that join alike",
    [
      ["a", "b-c"],
      ["a-b", "c"],
    ],
  ],
])("canary Ingresses get valid names of their own, and are kept: %s", async (_name, rollouts) => {
  const made = [];
  for (const [name, ...stableIngresses] of rollouts) {
    const trafficRouting = { nginx: { stableIngresses } };
    const split = splitAt(30, trafficRouting, { owner: { ...owner, name, uid: name } });
    const own = await settle(nginx, split, [...made, ...stableIngresses.map((each) => site(each))]);
    const rollout = { metadata: { name }, spec: { strategy: { canary: { trafficRouting } } } };
    expect(own.map((each) => nginx.cleanup[0].isUsedBy(rollout, each))).toEqual(
      stableIngresses.map(() => true),
    );
    made.push(...own);
  }
  const names = made.map(({ metadata }) => metadata.name);
  expect(new Set(names).size).toBe(names.length);
  for (const name of names) expect(name).toMatch(/^(?!.*\.-)[-.a-z0-9]{1,246}-canary$/);
});
