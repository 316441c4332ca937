import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { check } from "../../packages/cli/src/lint/check.ts";
import { contentsOf, readPaths } from "../../packages/cli/src/lint/files.ts";
import { validate as analysis } from "../../services/analysis/src/lint/index.ts";
import { validate as ibu } from "../../services/ibu/src/lint.ts";
import { validate as stages } from "../../services/stages/src/lint/index.ts";
import { validate as traffic } from "../../services/traffic/src/lint.ts";
import { CANARY } from "../support/canary-manifests.ts";

const PIPELINE = `apiVersion: kargo.akuity.io/v1alpha1
kind: Warehouse
metadata: { name: app }
spec:
  subscriptions:
    - image: { repoURL: registry.test/shop, constraint: ^1.0 }
---
apiVersion: kargo.akuity.io/v1alpha1
kind: Stage
metadata: { name: test }
spec:
  requestedFreight:
    - origin: { kind: Warehouse, name: app }
      sources: { direct: true }
  promotionTemplate:
    spec:
      steps:
        - uses: git-commit
          as: commit
          config: { path: ., message: Ship it }
        - uses: git-wait-for-pr
          config:
            repoURL: https://github.com/acme/shop
            prNumber: \${{ outputs.commit.id }}
---
apiVersion: kargo.akuity.io/v1alpha1
kind: Stage
metadata: { name: prod }
spec:
  requestedFreight:
    - origin: { kind: Warehouse, name: app }
      sources: { stages: [test], requiredSoakTime: 1h }
`;

async function lint(text: string | Buffer) {
  const { entries, findings } = contentsOf(Buffer.from(text), { file: "all.yaml", isNamed: true });
  return [
    ...findings,
    ...(
      await check(entries, { others: [], isComplete: () => false }, [analysis, traffic, stages, ibu])
    ).flat(),
  ];
}
const said = async (text) =>
  (await lint(text)).map(({ line, severity, field, message }) => `${line} ${severity} ${field}: ${message}`);

describe("lint", () => {
  test("finds nothing in sound manifests", async () => {
    expect([...(await said(CANARY)), ...(await said(PIPELINE))]).toEqual([]);
  });

  test.each([
    [
      "setWeight:",
      "setWieght:",
      /^19 fault spec.strategy.canary.steps\[0\].setWieght: .*did you mean "setWeight"/,
    ],
    ["setWeight: 20", "setWeight: 120", /^19 fault spec.strategy.canary.steps\[0\].setWeight: /],
    ["replicas: 3", "replicas: three", /^6 fault spec.replicas: expected number/],
    ["replicas: 3", "replicas: 3\n  replicas: 4", /^7 warning : this key is given twice/],
    ["replicas: 3", "colour: red", /^6 fault spec.colour: unknown field$/],
    ["image:", "imgae:", /^14 fault spec.template.spec.containers\[0\].imgae: .*did you mean "image"/],
    ["duration: 30s", "duration: soon", /^20 fault spec.strategy.canary.steps\[1\].pause.duration: /],
    ["duration: 30s", "duration: 1d", /^20 fault .*pause.duration: .*no unit for days or weeks; write 24h/],
    [
      "prometheus: {",
      'prometheus: { address: "prometheus:9090",',
      /^44 fault .*address: must start with http/,
    ],
    [/prometheus: .*/, "datadog: { query: q, interval: 1w }", /^44 fault .*datadog.interval: .*write 168h/],
    ["name: web\nspec", "name: Web\nspec", /^4 fault metadata.name: must be lower-case/],
    [
      "name: web\nspec",
      "name: web\n  labels: { public: yes }\nspec",
      /^5 fault metadata.labels.public: expected string, received boolean/,
    ],
    ["kind: Rollout", "kind: Rolout", /^2 fault kind: .*did you mean "Rollout"/],
    ["v1alpha1", "v1", /^1 fault apiVersion: must be argoproj.io\/v1alpha1/],
    [
      "selector: { app: web }",
      "selector: { app: shop }",
      /^17 fault spec.strategy.canary.stableService: .*unmatch label "app"/,
    ],
    [
      "stableService: stable",
      "stableService: elsewhere",
      /^17 note .*Service "elsewhere" is not in these files$/,
    ],
    ["templateName: errors", "templateName: erorrs", /^23 warning .*templateName: .*did you mean "errors"/],
    ["name: service, value", "name: job, value", /^22 fault .*args.service was not resolved/],
    [
      "- pause: { duration: 30s }",
      "- plugin: { name: acme/step }",
      /^20 fault .*does not host .* step plugins/,
    ],
    [
      "prometheus:",
      "wavefront:",
      /^43 fault spec.metrics\[0\].provider: provider wavefront is not supported/,
    ],
    ["result[0] < 0.05", "result[0] <", /^42 fault spec.metrics\[0\].successCondition: /],
    ["result[0] <", "reslut[0] <", /^42 fault spec.metrics\[0\].successCondition: .*reslut/],
    [
      "result[0] < 0.05",
      "all(result, {# < 0.05})",
      /^42 warning .*successCondition: this would pass on nothing.*len\(result\) == 0/,
    ],
    [
      "successCondition: result[0] <",
      "failureCondition: result[0] >",
      /^42 warning .*failureCondition: this would pass on nothing.*isNaN/,
    ],
    ["count: 3", "count: 1", /^41 warning spec.metrics\[0\].failureLimit: this gate can never fail/],
    [
      "      successCondition: result[0] < 0.05\n",
      "",
      /^38 warning spec.metrics\[0\]: this gate can never fail on a value/,
    ],
    [
      "< 0.05",
      "<< {{args.service}}",
      /^42 warning spec.metrics\[0\].successCondition: as result\[0\] << 1: /,
    ],
    ["failureLimit: 1", "failureLimit: two", /^41 warning .*failureLimit: is not a whole number/],
    [
      "  args: [{",
      "  dryRun: [{ metricName: other }]\n  args: [{",
      /^36 warning spec.dryRun\[0\].metricName: matches none/,
    ],
    [
      /successCondition: .*([^]*)prometheus: .*/,
      "# none$1job: { spec: { template: { spec: { containers: [{ name: a, imgae: b }] } } } }",
      /^44 fault .*job.spec.template.spec.containers\[0\].imgae: .*did you mean "image"/,
    ],
    ["image: web:1", "image: web:1\n\t", /^15 fault : kubectl refuses a tab/],
    ["---\napiVersion: v1", "...\napiVersion: v1", /^27 warning : kubectl ignores what follows/],
    [
      /result\[0\] < 0.05([^]*)prometheus: .*/,
      "result.exitCode ==$1job: { spec: { template: { spec: { restartPolicy: Never, containers: [{ name: a, image: b }] } } } }",
      /^42 warning .*successCondition: a job metric does not use it/,
    ],
    ["image: web:1", "image: [web", /^1[45] fault : /],
  ])("a Rollout with %j as %j", async (right, wrong, remark) => {
    expect(await said(CANARY.replace(right, wrong))).toEqual([expect.stringMatching(remark)]);
  });

  test.each([
    ["^1.0", "newest", /^6 fault spec.subscriptions\[0\].image.constraint: /],
    ["git-commit", "git-comit", /^18 fault .*steps\[0\].uses: .*did you mean "git-commit"/],
    [
      "- uses: git-wait-for-pr",
      "- as: slipway/ledger\n          uses: git-wait-for-pr",
      /^21 fault .*as: is reserved/,
    ],
    ["git-commit", "jira", /^18 fault .*no step named jira$/],
    ["path: ., ", "path: ., sign: true, ", /^20 fault .*steps\[0\].config.sign: unknown field/],
    ["path: ., ", "", /^20 fault .*steps\[0\].config.path: must be set/],
    ["outputs.commit.id", "outputs.open.id", /^24 warning .*prNumber: no earlier step has the alias "open"/],
    ["outputs.commit.id", "outputs.commit.", /^24 fault .*prNumber: /],
    [
      "outputs.commit.id",
      "imageForm(ctx.stage)",
      /^24 fault .*unknown function imageForm; did you mean imageFrom/,
    ],
    ["outputs.commit.id", "vars.tga", /^24 fault .*prNumber: vars.tga is not declared before this$/],
    ["outputs.commit.id", "ctx.stgae", /^24 fault .*there is no ctx.stgae; did you mean ctx.stage\?$/],
    ["outputs.commit.id", "ctx['meta'].step.alais ?? 1", /^24 fault .*did you mean ctx.meta.step.alias\?$/],
    ["outputs.commit.id", "output.commit.id", /^24 fault .*unknown name output; did you mean outputs\?$/],
    ["outputs.commit.id", "status('comit')", /^24 warning .*no earlier step has the alias "comit"$/],
    ["outputs.commit.id", "stepMetas.comit.Status", /^24 warning .*no earlier step has the alias "comit"$/],
    ["outputs.commit.id", 'secret("slakc").id', /^24 note .*Secret "slakc" is not in these files$/],
    ["outputs.commit.id", "secrets.slakc.id", /^24 note .*Secret "slakc" is not in these files$/],
    ["outputs.commit.id", "configMap('ids').id", /^24 note .*ConfigMap "ids" is not in these files$/],
    ["outputs.commit.id", "commitFrom('x', warehouse('ap')).ID", /^24 note .*Warehouse "ap" is not in/],
    [
      "uses: git-commit",
      "uses: jira\n          if: ${{ false }}",
      /^18 warning .*no step named jira, so the Promotion fails whenever its "if" is true$/,
    ],
    ["requiredSoakTime: 1h", "requiredSoakTime: 1 day", /^3[12] fault spec.requestedFreight\[0\].*/],
    ["stages: [test]", "stages: [staging]", /^32 note .*Stage "staging" is not in these files/],
  ])("a pipeline with %j as %j", async (right, wrong, remark) => {
    expect(await said(PIPELINE.replace(right, wrong))).toEqual([expect.stringMatching(remark)]);
  });

  test.each([
    [CANARY, "args.service}}", "args.servce}}", /^44 warning .*query: .*did you mean \{\{args.service\}\}/],
    [CANARY, "interval: 10s", "interval: often", /^40 fault spec.metrics\[0\].interval: invalid interval/],
    [PIPELINE, "direct: true", "stages: [prod]", /^12 fault spec.requestedFreight: no Freight can arrive/],
    [
      CANARY,
      "stableService: stable",
      "stableService: stable\n      canaryService: b\n      trafficRouting: { plugins: { argoproj-labs/gatewayAPI: { httpRoute: 7 } } }",
      /^19 fault .*gatewayAPI/,
    ],
  ])("a fault that others follow from, %#", async (text, right, wrong, remark) => {
    expect(await said(text.replace(right, wrong))).toContainEqual(expect.stringMatching(remark));
  });

  test.each([
    ["constraint", "a version constraint"],
    ["allowTags", "a pattern"],
  ])("a %s past its limit", async (field, what) => {
    expect(await said(PIPELINE.replace("constraint: ^1.0", `${field}: ${"x".repeat(1001)}`))).toEqual([
      `6 fault spec.subscriptions[0].image.${field}: ${what} must not be longer than 1000 characters`,
    ]);
  });

  describe("of expressions", () => {
    const kargo = (kind, name, spec) => ({
      apiVersion: "kargo.akuity.io/v1alpha1",
      kind,
      metadata: { name },
      spec,
    });
    const variable = (name, value = "1") => ({ name, value });
    const reading = (expression, more = {}) => ({
      uses: "compose-output",
      config: { a: `\${{ ${expression} }}` },
      ...more,
    });
    const stage = (steps, more = {}) =>
      kargo("Stage", "test", {
        requestedFreight: [{ origin: { kind: "Warehouse", name: "app" }, sources: { direct: true } }],
        vars: [variable("image")],
        promotionTemplate: { spec: { steps } },
        ...more,
      });
    const task = (step) => kargo("PromotionTask", "ship", { vars: [variable("path")], steps: [step] });
    const slack = { apiVersion: "v1", kind: "Secret", metadata: { name: "slack" } };
    const call = { task: { name: "ship" }, vars: [variable("given", "${{ vars.path }}")] };

    test.each([
      [
        "a misspelt variable",
        [stage([reading("vars.imgae")])],
        /^fault vars.imgae .*did you mean vars.image/,
      ],
      [
        "a misspelt one with a default",
        [stage([reading("vars.imgae ?? 1")])],
        /^warning .*did you mean vars.image/,
      ],
      ["an optional one", [stage([reading("vars.extra", { if: "${{ vars.extra != nil }}" })])], /^$/],
      ["names that the expression declares", [stage([reading("let a = [1]; map(a, # + #index)")])], /^$/],
      [
        "another step's variable",
        [stage([reading(1, { vars: [variable("own")] }), reading("vars.own")])],
        /^fault vars.own/,
      ],
      [
        "a variable that is declared later",
        [stage([reading(1)], { vars: [variable("a", "${{ vars.b }}"), variable("b")] })],
        /^fault vars.b is not declared before this$/,
      ],
      [
        "an output in a Stage's variable",
        [stage([reading(1)], { vars: [variable("a", "${{ outputs.a }}")] })],
        /^fault only a step can read outputs$/,
      ],
      [
        "a Promotion in a verification",
        [
          stage([reading(1)], {
            verification: {
              analysisTemplates: [{ name: "errors" }],
              args: [variable("a", "${{ ctx.promotion }}")],
            },
          }),
        ],
        /^fault there is no ctx.promotion$/,
      ],
      ["what a task is given", [stage([call]), task(reading("[vars.image, vars.given, vars.path]"))], /^$/],
      ["what a task may be given", [task(reading("vars.image"))], /^warning vars.image is not declared/],
      ["a Secret", [stage([reading("secret('slack').url")]), slack], /^$/],
      [
        "a misspelt Secret",
        [stage([reading("secret('slakc').url")]), slack],
        /^warning .*did you mean "slack"/,
      ],
    ])("%s", async (_name, objects, expected) => {
      const findings = await lint(objects.map((each) => JSON.stringify(each)).join("\n---\n"));
      const told = findings.filter(({ severity }) => severity !== "note");
      expect(told.map(({ severity, message }) => `${severity} ${message}`).join("\n")).toMatch(expected);
    });
  });

  test("leaves alone what only looks wrong", async () => {
    expect(await said(CANARY.replace("0.05", "{{ args.service }}"))).toEqual([]);
    expect(
      await said(PIPELINE.replace("Ship it", '"See outputs.txt of ${{ success() ? ctx.stage : len([]) }}"')),
    ).toEqual([]);
  });

  test("holds a Stage's verification to its templates' args, whatever their neighbours are named", async () => {
    const odd = "apiVersion: v1\nkind: Service\nmetadata: { name: 7 }";
    const verified = `${PIPELINE}  verification: { analysisTemplates: [{ name: errors }] }`;
    expect(
      await said([verified, CANARY.replace("Service: stable", "Service: other"), odd].join("\n---\n")),
    ).toEqual([
      "33 fault spec.verification: args.service was not resolved",
      expect.stringMatching(/note .*Service "other" is not in these files$/),
    ]);
  });

  test("reports each of an object's faults, not just the first", async () => {
    const text = CANARY.replace("replicas", "replica")
      .replace("20 #", "-1 #")
      .replace("30s", "soon")
      .replace("image:", "imgae:");
    expect((await lint(text)).map(({ line }) => line).sort((a, b) => a - b)).toEqual([6, 14, 19, 20]);
  });

  test("checks the other services' kinds", async () => {
    const target = {
      apiVersion: "shipper.booking.com/v1alpha1",
      kind: "TrafficTarget",
      metadata: { name: "a", labels: { "shipper-app": "a" } },
      spec: { clusters: [] },
    };
    const upgrade = {
      apiVersion: "lca.openshift.io/v1",
      kind: "ImageBasedUpgrade",
      metadata: { name: "node" },
      spec: { stage: "Prep" },
    };
    expect(await said(`${JSON.stringify(target)}\n${JSON.stringify(upgrade)}`)).toEqual([
      "1 fault metadata.labels: needs the label shipper-release",
      '2 fault metadata.name: must be "upgrade"',
      "2 fault spec.seedImageRef: needs a version and an image",
    ]);
  });

  const faulty = CANARY.replace("setWeight: 20", "setWeight: 120");
  const objects = parseAllDocuments(faulty).map((document) => document.toJS());
  const pretty = (value) => JSON.stringify(value, undefined, "\t");
  test.each([
    ["a BOM on each document", faulty.replaceAll("---\n", "---\n\ufeff")],
    [
      "a quoted line that is not indented",
      faulty.replace("image: web:1", 'image: web:1\n          args: ["a\nb",\n-]'),
    ],
    ["CRLF", faulty.replaceAll("\n", "\r\n")],
    ["a BOM", `\ufeff${faulty}`],
    ["UTF-16", Buffer.from(`\ufeff${faulty}`, "utf16le")],
    ["empty documents", `# a comment\n---\n---\n${faulty}---\n# nothing\n`],
    ["a merge key", faulty.replace("- setWeight: 120", "- <<: { setWeight: 120 }")],
    ["fields left empty", faulty.replace("  replicas: 3", "  replicas:\n  paused: no")],
    ["a List in JSON", pretty({ apiVersion: "v1", kind: "List", items: objects })],
    ["JSON objects in a row", objects.toReversed().map(pretty).join("\n")],
  ])("reads a file with %s, and points at the line", async (_name, text) => {
    const lines = (Buffer.isBuffer(text) ? text.toString("utf16le") : text).split("\n");
    expect(await lint(text)).toMatchObject([
      {
        severity: "fault",
        field: "spec.strategy.canary.steps[0].setWeight",
        line: lines.findIndex((line) => line.includes("120")) + 1,
      },
    ]);
  });
});

describe("a kind under another apiVersion", () => {
  const ofVersion = async (apiVersion: string, kind: string) =>
    (await lint(JSON.stringify({ apiVersion, kind, metadata: { name: "a" } })))
      .filter(({ field }) => field === "apiVersion")
      .map(({ severity, message }) => `${severity}: ${message}`);

  test.each([
    ["apps/v1", "Rollout", "argoproj.io/v1alpha1"],
    ["v1alpha1", "Experiment", "argoproj.io/v1alpha1"],
    ["rollouts.argoproj.io/v1alpha1", "Rollout", "argoproj.io/v1alpha1"],
    ["argoproj.oi/v1alpha1", "Rollout", "argoproj.io/v1alpha1"],
    ["kargo.akuity.io/v1alpha1", "AnalysisTemplate", "argoproj.io/v1alpha1"],
    ["argoproj.io/v1alpha1", "Stage", "kargo.akuity.io/v1alpha1"],
    ["argoproj.io/v1alpha1", "Deployment", "apps/v1"],
    ["apps/v1", "Service", "v1"],
    ["extensions/v1beta1", "Ingress", "networking.k8s.io/v1"],
    ["networking.k8s.io/v1", "HTTPRoute", "gateway.networking.k8s.io/v1"],
  ])("%s %s is a fault", async (apiVersion, kind, intended) => {
    expect(await ofVersion(apiVersion, kind)).toEqual([`fault: must be ${intended}`]);
  });

  test.each([
    ["rollouts.kruise.io/v1beta1", "Rollout"],
    ["kubeflow.org/v1beta1", "Experiment"],
    ["kwok.x-k8s.io/v1alpha1", "Stage"],
    ["project.openshift.io/v1", "Project"],
    ["serving.knative.dev/v1", "Service"],
    ["networking.istio.io/v1", "Gateway"],
    ["gateway.networking.k8s.io/v1alpha2", "HTTPRoute"],
  ])("%s %s is another project's", async (apiVersion, kind) => {
    expect(await ofVersion(apiVersion, kind)).toEqual([]);
  });
});

describe("an autoscaler", () => {
  const named = (apiVersion: string, kind: string, spec) => ({
    apiVersion,
    kind,
    metadata: { name: "web" },
    spec,
  });
  const hpa = (kind: string) =>
    named("autoscaling/v1", "HorizontalPodAutoscaler", { scaleTargetRef: { kind, name: "web" } });
  const keda = named("keda.sh/v1alpha1", "ScaledObject", { scaleTargetRef: { name: "web" } });
  const [{ spec }] = parseAllDocuments(CANARY).map((document) => document.toJS());
  const pods = { selector: spec.selector, template: spec.template };
  const rollout = (more) => named("argoproj.io/v1alpha1", "Rollout", { ...more, strategy: { canary: {} } });
  const deployment = (replicas: number) => named("apps/v1", "Deployment", { ...pods, replicas });
  const referring = (scaleDown?: string) =>
    rollout({ workloadRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web", scaleDown } });

  test.each([
    ["on a Deployment that is scaled down", [referring("onsuccess"), deployment(3), hpa("Deployment")], 1],
    ["of KEDA on one", [referring("progressively"), deployment(3), keda], 1],
    ["on one that a user has emptied", [referring(), deployment(0), hpa("Deployment")], 1],
    ["on one that became a Rollout", [rollout(pods), hpa("Deployment")], 1],
    ["on one that keeps running", [referring("never"), deployment(3), hpa("Deployment")], 0],
    ["on the Rollout", [referring("onsuccess"), deployment(3), hpa("Rollout")], 0],
  ])("%s", async (_name, items, count) => {
    expect(await said(JSON.stringify({ apiVersion: "v1", kind: "List", items }))).toEqual(
      Array(count).fill(
        expect.stringMatching(/warning .*"web" scales Deployment "web".*kind: Rollout, name: web/),
      ),
    );
  });
});

describe("files", () => {
  const root = mkdtempSync(join(tmpdir(), "lint-"));
  afterAll(() => rmSync(root, { recursive: true }));
  const service = "apiVersion: v1\nkind: Service\nmetadata: { name: a }";
  const files = {
    "app/a.yaml": service,
    "app/old/b.yaml": service,
    "app/old/values.yaml": service,
    "none/empty.yaml": "",
    "none/comments.yaml": "---\n# nothing\n---\n",
    "none/list.yaml": "apiVersion: v1\nkind: List\nitems: []",
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }

  test.each(["none", "none/empty.yaml", "none/comments.yaml", "none/list.yaml"])(
    "%s is a fault",
    async (path) => {
      expect((await readPaths([join(root, path)], undefined)).findings).toMatchObject([
        { severity: "fault", message: expect.stringContaining("there is no Kubernetes object in") },
      ]);
    },
  );

  test.each([
    ["values*.yaml", ["a.yaml", "old/b.yaml"]],
    ["old/", ["a.yaml"]],
    ["./old/b.yaml", ["a.yaml", "old/values.yaml"]],
    [`${root}/**/{a,b}.yaml`, ["old/values.yaml"]],
  ])("can be excluded, %#", async (pattern, left) => {
    const { entries } = await readPaths([join(root, "app")], undefined, [pattern]);
    expect(entries.map(({ source }) => relative(join(root, "app"), source.file))).toEqual(left);
  });
});

test("a Rollout with a selector has no fault for lack of its workload's labels", async () => {
  const spec = {
    selector: { matchLabels: { app: "web" } },
    workloadRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
    strategy: { canary: { canaryMetadata: { labels: { role: "canary" } } } },
  };
  const rollout = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", metadata: { name: "web" }, spec };
  expect(await said(JSON.stringify(rollout))).toEqual([
    '1 note spec.workloadRef.name: Deployment "web" is not in these files',
  ]);
});
