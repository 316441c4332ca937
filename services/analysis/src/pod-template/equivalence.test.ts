import { describe, expect, test } from "@jest/globals";
import { POD_HASH_LABEL, type PodTemplateSpec } from "@slipway/resources";
import { equivalentTemplates } from "./equivalence.ts";
import { podTemplateHash } from "./hash.ts";
import { template } from "./testing/templates.ts";

type Pair = [name: string, a: PodTemplateSpec, b: PodTemplateSpec];

const plain = template();
const inPod = (spec: object) => template({}, spec);
const limits = (resources: object) => template({ resources: { limits: resources } });
const hashed = (hash: string, spec: object = {}, container: object = {}) =>
  template(container, spec, { labels: { app: "web", [POD_HASH_LABEL]: hash } });

function expectEquivalent(a: PodTemplateSpec, b: PodTemplateSpec, expected: boolean): void {
  expect([equivalentTemplates(a, b), equivalentTemplates(b, a)]).toEqual([expected, expected]);
}

test.each<Pair>([
  ["the hash label", plain, hashed("foreign")],
  [
    "defaults",
    plain,
    template(
      { imagePullPolicy: "IfNotPresent", terminationMessagePolicy: "File" },
      { dnsPolicy: "ClusterFirst", securityContext: {}, terminationGracePeriodSeconds: 30 },
    ),
  ],
  [
    "the pull policy of latest",
    template({ image: "web" }),
    template({ image: "web", imagePullPolicy: "Always" }),
  ],
  [
    "nulls and zeros",
    plain,
    template(
      { env: [], tty: false, resources: { limits: {} } },
      { nodeName: "", volumes: null },
      { creationTimestamp: null },
    ),
  ],
  ["the service account's old name", inPod({ serviceAccount: "web" }), inPod({ serviceAccountName: "web" })],
  [
    "the spelling of a quantity",
    limits({ cpu: 0.5, memory: "1Gi" }),
    limits({ cpu: "500m", memory: "1073741824" }),
  ],
  ["less than a thousandth", limits({ cpu: "100u" }), limits({ cpu: "1m" })],
  [
    "a volume's implied source",
    inPod({ volumes: [{ name: "a" }] }),
    inPod({ volumes: [{ name: "a", emptyDir: {} }] }),
  ],
  [
    "host ports on the host's network",
    template({ ports: [{ containerPort: 80 }] }, { hostNetwork: true }),
    template({ ports: [{ containerPort: 80, hostPort: 80 }] }, { hostNetwork: true }),
  ],
  [
    "an emptied anti-affinity",
    plain,
    inPod({ affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [] } } }),
  ],
])("%s makes no difference", (_name, a, b) => expectEquivalent(a, b, true));

test.each<Pair>([
  ["the image", plain, template({ image: "nginx:1.28" })],
  ["a label", plain, template({}, {}, { labels: { app: "web", blank: "" } })],
  ["an annotation", plain, template({}, {}, { annotations: { restarted: "now" } })],
  ["a pull policy other than the default", plain, template({ imagePullPolicy: "Always" })],
  ["a zero behind a pointer", plain, inPod({ terminationGracePeriodSeconds: 0 })],
  ["a false behind a pointer", plain, inPod({ automountServiceAccountToken: false })],
  ["the service account's old name", plain, inPod({ serviceAccount: "web" })],
  ["a quantity's base", limits({ memory: "1G" }), limits({ memory: "1Gi" })],
  ["a limit of zero", plain, limits({ cpu: 0 })],
  ["the order of a list", template({ args: ["a", "b"] }), template({ args: ["b", "a"] })],
  [
    "a port's type",
    template({ livenessProbe: { tcpSocket: { port: 80 } } }),
    template({ livenessProbe: { tcpSocket: { port: "80" } } }),
  ],
  [
    "a host port",
    template({ ports: [{ containerPort: 80 }] }),
    template({ ports: [{ containerPort: 80, hostPort: 80 }] }),
  ],
])("%s makes a difference", (_name, a, b) => expectEquivalent(a, b, false));

describe.each([
  ["an unknown field", { quantum: true }],
  ["a gated field", { hostUsers: false }],
])("%s", (_name, field) => {
  const extended = inPod(field);

  test.each<Pair>([
    ["that the API server dropped", extended, hashed(podTemplateHash(extended))],
    ["that the API server dropped after a collision", extended, hashed(podTemplateHash(extended, 1))],
    ["that the API server added", plain, hashed(podTemplateHash(plain), field)],
    ["that the API server kept", extended, hashed("foreign", field)],
  ])("%s makes no difference", (_case, a, b) => expectEquivalent(a, b, true));

  test.each<Pair>([
    ["that the user added", extended, hashed(podTemplateHash(plain))],
    ["that the user removed", plain, hashed(podTemplateHash(extended), field)],
    [
      "beside another image under the same hash",
      extended,
      hashed(podTemplateHash(extended), {}, { image: "other" }),
    ],
  ])("%s makes a difference", (_case, a, b) => expectEquivalent(a, b, false));
});

test("a dropped field makes no difference under the hash of Argo Rollouts 1.8", () => {
  expectEquivalent(inPod({ hostUsers: false }), hashed("945696db7"), true);
});
