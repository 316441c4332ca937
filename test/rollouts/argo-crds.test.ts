// What the CRDs of Argo Rollouts' kinds refuse, and what they keep.
import { gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "@jest/globals";
import { apiVersionOf, Rollout } from "@slipway/resources";
import { crdManifests } from "@slipway/install";
import { SAMPLES } from "../../services/analysis/src/pod-template/testing/samples.ts";
import { selector, template } from "../../services/analysis/src/pod-template/testing/templates.ts";
import {
  describeWithSandbox,
  eventually,
  launch,
  type Namespace,
  shared,
  succeeded,
} from "../support/index.ts";

const crdOf = (kind: string) => crdManifests().find(({ spec }) => spec.names.kind === kind);
const specSchemaOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema.properties.spec;

const rollout = (given) => ({ replicas: 0, selector, template: given, strategy: { canary: {} } });
const measuring = (given, job = {}) => ({
  metrics: [{ name: "job", provider: { job: { spec: { template: given, ...job } } } }],
});
const SPECS = {
  Rollout: rollout,
  Experiment: (given) => ({ templates: [{ name: "a", selector, template: given }] }),
  AnalysisRun: measuring,
  AnalysisTemplate: measuring,
  ClusterAnalysisTemplate: measuring,
};

/** Where our schema would prune or refuse what Kubernetes' own allows, or does not look inside an object. */
function differences(given, ours, types, path = ""): string[] {
  const name = (given.$ref ?? given.allOf?.[0].$ref)?.split("/").at(-1);
  const theirs = types[name] ?? given;
  if (ours === undefined) return [`${path} is missing`];
  if (ours["x-kubernetes-preserve-unknown-fields"])
    return name?.endsWith(".Quantity") ? [] : [`${path} is open`];
  if (ours.type !== theirs.type) return [`${path} is of another type`];
  if (ours.type === "integer" && ours.format !== theirs.format) return [`${path} is of another size`];
  return [
    ...(ours.required ?? [])
      .filter((key) => !theirs.required?.includes(key))
      .map((key) => `${path}.${key} is required`),
    ...Object.entries(theirs.properties ?? {}).flatMap(([key, field]) =>
      differences(field, ours.properties?.[key], types, `${path}.${key}`),
    ),
    ...["items", "additionalProperties"].flatMap((key) =>
      theirs[key] ? differences(theirs[key], ours[key], types, `${path}[]`) : [],
    ),
  ];
}

describeWithSandbox("the CRDs of Argo Rollouts' kinds", () => {
  let ns: Namespace;
  beforeAll(async () => void (ns = await shared.namespace()));

  const dryRun = (kind: string, spec: object) =>
    ns.kubectl(
      ["apply", "--dry-run=server", "--filename=-"],
      JSON.stringify({ apiVersion: apiVersionOf(Rollout), kind, metadata: { name: "sample" }, spec }),
    );

  test.each(Object.entries(SPECS))(
    "a misspelt field in the pod template of a %s is refused",
    async (kind, specOf) => {
      const probe = { tcpSocket: { port: 80 } };
      await expect(dryRun(kind, specOf(template({ readinesProbe: probe })))).rejects.toThrow(
        /unknown field .*readinesProbe/,
      );
      expect(await dryRun(kind, specOf(template({ readinessProbe: probe })))).toContain("created");
    },
  );

  test.each([
    ["Rollout", rollout(template({ ports: [{ containerPort: "80" }] })), "must be of type integer"],
    ["Rollout", rollout(template({ name: undefined })), "name: Required value"],
    ["Rollout", rollout(template({}, { volumes: [{ name: "a", emptydir: {} }] })), "emptydir"],
    ["AnalysisTemplate", measuring(template(), { backofLimit: 1 }), "backofLimit"],
  ])("a %s is refused for fault %#", async (kind, spec, message) => {
    await expect(dryRun(kind, spec)).rejects.toThrow(message);
  });

  test.each([
    ["datadog", { apiVersion: "v2", queries: { a: "q" }, secretRef: { name: "dd" } }, "interval", "1m"],
    ["newRelic", { query: "q", timeout: 10 }, "profile", "mine"],
    ["cloudWatch", { metricDataQueries: [{ id: "a", metricStat: { period: "60" } }] }, "interval", "1m"],
    ["influxdb", { query: "q" }, "profile", "mine"],
    ["graphite", { address: "http://127.0.0.1:1" }, "query", "target=a"],
  ])("a misspelt field of the provider %s is refused", async (name, settings, field, value) => {
    const using = (key) =>
      dryRun("AnalysisTemplate", {
        metrics: [{ name: "m", provider: { [name]: { ...settings, [key]: value } } }],
      });
    await expect(using(`${field}s`)).rejects.toThrow(
      `unknown field "spec.metrics[0].provider.${name}.${field}s"`,
    );
    expect(await using(field)).toContain("created");
  });

  test("a Rollout's selector cannot be changed", async () => {
    await ns.create(Rollout, { metadata: { name: "web" }, spec: rollout(template()) });
    const relabelled = { labels: { tier: "front" } };
    await expect(
      ns.patch(Rollout, "web", {
        spec: { selector: { matchLabels: relabelled.labels }, template: { metadata: relabelled } },
      }),
    ).rejects.toThrow(".spec.selector is immutable");
    await ns.patch(Rollout, "web", { spec: { selector, template: { metadata: relabelled } } });
  });

  test("they have every field of this Kubernetes' Job spec and pod template", async () => {
    const { components } = JSON.parse(await ns.kubectl(["get", "--raw", "/openapi/v3/apis/batch/v1"]));
    const { metrics } = specSchemaOf(crdOf("AnalysisTemplate")).properties;
    const ours = metrics.items.properties.provider.properties.job.properties.spec;
    const { template: ofRollout } = specSchemaOf(crdOf("Rollout")).properties;
    expect(ours.properties.template.properties).toEqual(ofRollout.properties);
    const found = differences(components.schemas["io.k8s.api.batch.v1.JobSpec"], ours, components.schemas);
    // None of these has any effect in a template.
    const open = /\.(ownerReferences|managedFields|ephemeralContainers)\[\] is open$/;
    expect(found.filter((each) => !open.test(each))).toEqual([]);
  });

  test("a template that was stored without a schema reads the same with one, and can still be written", async () => {
    const kind = { ...Rollout, group: `${ns.name}.example.com` };
    const copy = crdOf("Rollout");
    const crd = {
      ...copy,
      metadata: { name: `rollouts.${kind.group}` },
      spec: { ...copy.spec, group: kind.group },
    };
    const without = structuredClone(crd);
    specSchemaOf(without).properties.template = {
      type: "object",
      "x-kubernetes-preserve-unknown-fields": true,
    };
    const install = (manifest) => shared.kubectl(["apply", "--filename=-"], JSON.stringify(manifest));
    const templates = [
      ...SAMPLES.map(([, sample]) => sample),
      template(
        { resources: { limits: { cpu: 0.5, memory: 1024 } }, args: null },
        {},
        { name: "web", creationTimestamp: null, annotations: { empty: null } },
      ),
      template({}, { schedulingGroup: { podGroupName: "of-a-newer-kubernetes" } }),
      template({ ports: [{ containerPort: "not a number" }] }),
    ];
    const store = (given, name) => ns.create(kind, { metadata: { name }, spec: rollout(given) });

    await install(without);
    await eventually(() => ns.list(kind));
    for (const [index, given] of templates.entries()) await store(given, `r${index}`);
    await install(crd);
    let attempt = 0;
    await eventually(() =>
      expect(store(templates.at(-1), `probe-${attempt++}`)).rejects.toThrow("must be of type"),
    );

    for (const [index, given] of templates.entries())
      expect((await ns.patch(kind, `r${index}`, { spec: { replicas: 1 } })).spec.template).toEqual(given);
    for (const [index, given] of templates.slice(0, -1).entries())
      expect((await store(given, `new${index}`)).spec.template).toEqual(given);
    await shared.kubectl(["delete", "crd", crd.metadata.name, "--wait=false"]);
  });

  test("kubectl explain describes a nested field", async () => {
    const text = await shared.kubectl(["explain", "rollout.spec.strategy.canary.steps.pause"]);
    expect(text).toContain("Holds the update for a time");
    expect(text).toContain("How long to wait, in seconds");
  });

  test("they leave room in Helm's release Secret, which can hold 1 MiB", async () => {
    const args = ["install", "slipway", "deploy/chart", "--dry-run=client", "--output=json", `-n${ns.name}`];
    const release = await succeeded(launch("helm", args, { env: shared.env }).finished);
    expect(release).toContain("readinessProbe");
    expect(gzipSync(release).toString("base64").length).toBeLessThan(640 * 1024);
  });
});
