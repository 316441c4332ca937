import { beforeAll, expect, test } from "@jest/globals";
import type { ApiError } from "@slipway/kube";
import { POD_HASH_LABEL, type PodTemplateSpec, ReplicaSet } from "@slipway/resources";
import fc from "fast-check";
import {
  equivalentTemplates,
  podTemplateHash,
  podTemplateError,
} from "../../services/analysis/src/pod-template/index.ts";
import { podTemplate } from "@slipway/resources/layouts";
import { marshal } from "../../services/analysis/src/pod-template/marshal.ts";
import { corruptionsOf } from "../../services/analysis/src/pod-template/testing/arbitraries.ts";
import { INVALID_TEMPLATES } from "../../services/analysis/src/pod-template/testing/invalid-templates.ts";
import { SAMPLES } from "../../services/analysis/src/pod-template/testing/samples.ts";
import { selector, template } from "../../services/analysis/src/pod-template/testing/templates.ts";
import { describeWithSandbox, type Namespace, shared } from "../support/index.ts";

function unlessRefused(error: ApiError): undefined {
  if (error.status !== 400 && error.status !== 422) throw error;
  return undefined;
}

describeWithSandbox("pod templates, as the API server sees them", () => {
  let namespace: Namespace;
  beforeAll(async () => {
    namespace = await shared.namespace();
  });

  async function store(given: unknown): Promise<PodTemplateSpec> {
    const draft = { metadata: { generateName: "sample-" }, spec: { replicas: 0, selector, template: given } };
    return (await namespace.create(ReplicaSet, draft)).spec.template;
  }

  test.concurrent.each(SAMPLES)("%s comes back equivalent", async (_name, sample) => {
    const stored = await store(sample);
    expect(podTemplateError(stored, selector, "template")).toBeUndefined();
    expect(equivalentTemplates(sample, stored)).toBe(true);
    // The API server writes with Go's encoder, so this checks field order and omissions against the real thing.
    expect(JSON.stringify(JSON.parse(marshal(podTemplate, stored, "literal")))).toBe(JSON.stringify(stored));
  });

  test.concurrent("quantities are spelt as the API server spells them", async () => {
    const sizes = [
      0.5,
      "1.250",
      "+1",
      "1000m",
      "0.0000001m",
      "1E4",
      "12e-1",
      "1024Mi",
      "1.5Gi",
      "0.1Gi",
      "0.5Ki",
      "1000Ki",
      "007",
      "100Ei",
    ];
    const given = template(
      {},
      { volumes: sizes.map((sizeLimit, index) => ({ name: `v${index}`, emptyDir: { sizeLimit } })) },
    );
    const spelt = JSON.parse(marshal(podTemplate, given, "literal")) as PodTemplateSpec;
    expect((await store(given)).spec?.volumes).toEqual(spelt.spec?.volumes);
  });

  test.concurrent.each(INVALID_TEMPLATES)("a fault in %s is refused", async (_field, faulty) => {
    expect(await store(faulty).catch(unlessRefused)).toBeUndefined();
  });

  test.concurrent("whatever it accepts is found valid, and comes back equivalent", async () => {
    const corruptions = fc.oneof(...SAMPLES.map(([, sample]) => corruptionsOf(sample)));
    const agrees = fc.asyncProperty(corruptions, async (given) => {
      const stored = await store(given).catch(unlessRefused);
      if (stored === undefined) return;
      expect(podTemplateError(given, selector, "template")).toBeUndefined();
      const { metadata } = stored;
      const labels = { ...metadata?.labels, [POD_HASH_LABEL]: podTemplateHash(given as PodTemplateSpec) };
      expect(
        equivalentTemplates(given as PodTemplateSpec, { ...stored, metadata: { ...metadata, labels } }),
      ).toBe(true);
    });
    await fc.assert(agrees, { seed: 1, numRuns: 200, endOnFailure: true });
  });

  test.concurrent.each([
    ["unknown to it", { quantumEntanglement: true }],
    ["behind a gate that is off", { hostnameOverride: "web" }],
  ])("a template with a field %s still finds its ReplicaSet", async (_name, field) => {
    const given = template({}, field);
    const stored = await store(
      template({}, field, { labels: { app: "web", [POD_HASH_LABEL]: podTemplateHash(given) } }),
    );
    expect(podTemplateError(given, selector, "template")).toBeUndefined();
    expect(equivalentTemplates(given, stored)).toBe(true);
  });
});
