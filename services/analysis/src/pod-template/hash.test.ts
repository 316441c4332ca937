import { describe, expect, test } from "@jest/globals";
import type { PodTemplateSpec, Step } from "@slipway/resources";
import fc from "fast-check";
import { podTemplateHash, stepsHash } from "./hash.ts";
import { podTemplate } from "@slipway/resources/layouts";
import { canarySteps } from "./steps-layout.ts";
import { marshal } from "./marshal.ts";
import { valuesOf, withKeysReversed } from "./testing/arbitraries.ts";
import { HASHED_STEPS } from "./testing/hashed-steps.ts";
import { template } from "./testing/templates.ts";

describe("hashes that Argo Rollouts gives", () => {
  test.each([
    ["a template", podTemplateHash(template()), "547f8866c6"],
    ["a template after a collision", podTemplateHash(template(), 1), "b9c68c7b5"],
    ["steps", stepsHash([{ setWeight: 20 }, { pause: { duration: "1m" } }]), "7dbf69769c"],
    ["no steps", stepsHash(undefined), "5ffbfbbd64"],
    ["an empty list of steps", stepsHash([]), "5ffbfbbd64"],
  ])("%s", (_name, hash, expected) => {
    expect(hash).toBe(expected);
  });

  test.each(HASHED_STEPS)("the steps %j", (steps, expected) => {
    expect(stepsHash(steps)).toBe(expected);
  });
});

describe("the text that is hashed", () => {
  test.each<[string, PodTemplateSpec, string]>([
    ["keeps structs that are not pointers", {}, '{"metadata":{},"spec":{"containers":null}}'],
    [
      "omits zeros, but not behind a pointer",
      template({ tty: false, args: [], securityContext: { runAsUser: 0 } }),
      '"resources":{},"securityContext":{"runAsUser":0}}',
    ],
    ["sorts map keys as text", template({}, { nodeSelector: { 9: "b", 10: "a" } }), '{"10":"a","9":"b"}'],
    [
      "escapes markup",
      template({ args: ["a<b&&c>\u2028"] }),
      String.raw`["a\u003cb\u0026\u0026c\u003e\u2028"]`,
    ],
    [
      "has canonical quantities",
      template({ resources: { limits: { memory: "1024Mi", cpu: 0.5 } } }),
      '{"cpu":"500m","memory":"1Gi"}',
    ],
    [
      "has a divisor that nobody gave",
      template({ env: [{ name: "A", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } }] }),
      '{"resource":"limits.cpu","divisor":"0"}',
    ],
    [
      "has no defaults",
      template({ livenessProbe: { grpc: { port: 1 } } }),
      '{"grpc":{"port":1,"service":null}}',
    ],
    [
      "ends with unknown fields",
      template({ zeta: { b: 1, a: 2 }, alpha: false }),
      '"resources":{},"alpha":false,"zeta":{"a":2,"b":1}}',
    ],
  ])("%s", (_name, given, text) => {
    expect(marshal(podTemplate, given, "literal")).toContain(text);
  });

  test.each<[Step, string]>([
    [{ setWeight: 0 }, '{"setWeight":0}'],
    [{ pause: {} }, '{"pause":{}}'],
    [{ pause: { duration: 0 } }, '{"pause":{"duration":0}}'],
    [{ setCanaryScale: { matchTrafficWeight: false, replicas: 0 } }, '{"setCanaryScale":{"replicas":0}}'],
    [
      {
        analysis: {
          args: [{ name: "a", value: "" }],
          templates: [{ clusterScope: true, templateName: "t" }],
        },
      },
      '{"analysis":{"templates":[{"templateName":"t","clusterScope":true}],"args":[{"name":"a"}]}}',
    ],
    [
      {
        experiment: { duration: "1m", templates: [{ name: "a", specRef: "canary", service: {}, weight: 5 }] },
      },
      '{"experiment":{"templates":[{"name":"a","specRef":"canary","metadata":{},"weight":5,"service":{}}],"duration":"1m","analysisRunMetadata":{}}}',
    ],
    [
      { setHeaderRoute: { match: [{ headerName: "h", headerValue: { exact: "v" } }], name: "r" } },
      '{"setHeaderRoute":{"name":"r","match":[{"headerName":"h","headerValue":{"exact":"v"}}]}}',
    ],
    [
      {
        setMirrorRoute: {
          match: [{ headers: { h: { regex: "." } }, path: { prefix: "/" } }],
          name: "r",
          percentage: 5,
        },
      },
      '{"setMirrorRoute":{"name":"r","match":[{"path":{"prefix":"/"},"headers":{"h":{"regex":"."}}}],"percentage":5}}',
    ],
    [
      { plugin: { config: { b: null, a: "" }, name: "p" } },
      '{"plugin":{"name":"p","config":{"a":"","b":null}}}',
    ],
  ])("of the step %j", (step, text) => {
    expect(marshal(canarySteps, [step], "literal")).toBe(`[${text}]`);
  });
});

test("a field of a newer Kubernetes changes the hash", () => {
  const hashes = [{}, { quantum: 1 }, { quantum: 2 }].map((field) => podTemplateHash(template(field)));
  expect(new Set(hashes).size).toBe(3);
});

test("neither key order nor a trip through Go changes the hash", () => {
  const stable = fc.property(valuesOf(podTemplate), fc.jsonValue({ maxDepth: 2 }), (known, quantum) => {
    const given = { ...(known as object), quantum } as PodTemplateSpec;
    const decoded = JSON.parse(marshal(podTemplate, given, "literal")) as PodTemplateSpec;
    expect(podTemplateHash(withKeysReversed(given))).toBe(podTemplateHash(given));
    expect(podTemplateHash(decoded)).toBe(podTemplateHash(given));
  });
  fc.assert(stable, { seed: 1 });
});
