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
    { rules: [{ host: "bare" }, rule(path("api")), rule(bucket, path("stable"))] },
    metadata,
  );
const weighing = (weight) => ({ [`${P}/canary`]: "true", [`${P}/canary-weight`]: String(weight) });
const canaryIngress = (annotations, spec = {}, metadata = {}) =>
  stored(
    "Ingress",
    "web-site-canary",
    { rules: [rule(bucket, path("canary"))], ...spec },
    { annotations, ownerReferences: [owner], ...metadata },
  );
const using = (settings = {}, more = {}) => ({ nginx: { stableIngress: "site", ...settings }, ...more });

test.each([
  [
    "creates the canary Ingress from the rules that use the stable Service",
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
