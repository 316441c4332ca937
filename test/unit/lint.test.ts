import { describe, expect, test } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { check } from "../../packages/cli/src/lint/check.ts";
import { contentsOf } from "../../packages/cli/src/lint/files.ts";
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

function lint(text: string | Buffer) {
  const { entries, findings } = contentsOf(Buffer.from(text), { file: "all.yaml", isNamed: true });
  return [
    ...findings,
    ...check(entries, { others: [], isComplete: () => false }, [analysis, traffic, stages, ibu]).flat(),
  ];
}
const said = (text) =>
  lint(text).map(({ line, severity, field, message }) => `${line} ${severity} ${field}: ${message}`);

describe("lint", () => {
  test("finds nothing in sound manifests", () => {
    expect([...said(CANARY), ...said(PIPELINE)]).toEqual([]);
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
      /prometheus: .*/,
      "job: { spec: { template: { spec: { containers: [{ name: a, imgae: b }] } } } }",
      /^44 fault .*job.spec.template.spec.containers\[0\].imgae: .*did you mean "image"/,
    ],
    ["image: web:1", "image: [web", /^1[45] fault : /],
  ])("a Rollout with %j as %j", (right, wrong, remark) => {
    expect(said(CANARY.replace(right, wrong))).toEqual([expect.stringMatching(remark)]);
  });

  test.each([
    ["^1.0", "newest", /^6 fault spec.subscriptions\[0\].image.constraint: /],
    ["git-commit", "git-comit", /^18 fault .*steps\[0\].uses: .*did you mean "git-commit"/],
    [
      "- uses: git-wait-for-pr",
      "- as: slipway/ledger\n          uses: git-wait-for-pr",
      /^21 fault .*as: is reserved/,
    ],
    ["git-commit", "untar", /^18 fault .*no step named untar$/],
    ["path: ., ", "path: ., sign: true, ", /^20 fault .*steps\[0\].config.sign: unknown field/],
    ["path: ., ", "", /^20 fault .*steps\[0\].config.path: must be set/],
    ["outputs.commit.id", "outputs.open.id", /^24 warning .*prNumber: no earlier step has the alias "open"/],
    ["outputs.commit.id", "outputs.commit.", /^24 fault .*prNumber: /],
    [
      "outputs.commit.id",
      "imageForm(ctx.stage)",
      /^24 fault .*unknown function imageForm; did you mean imageFrom/,
    ],
    ["requiredSoakTime: 1h", "requiredSoakTime: 1 day", /^3[12] fault spec.requestedFreight\[0\].*/],
    ["stages: [test]", "stages: [staging]", /^32 note .*Stage "staging" is not in these files/],
  ])("a pipeline with %j as %j", (right, wrong, remark) => {
    expect(said(PIPELINE.replace(right, wrong))).toEqual([expect.stringMatching(remark)]);
  });

  test.each([
    [CANARY, "args.service}}", "args.servce}}", /^44 warning .*query: .*did you mean \{\{args.service\}\}/],
    [CANARY, "interval: 10s", "interval: often", /^40 fault spec.metrics\[0\].interval: invalid interval/],
    [PIPELINE, "direct: true", "stages: [prod]", /^12 fault spec.requestedFreight: no Freight can arrive/],
    [
      CANARY,
      "stableService: stable",
      "trafficRouting: { plugins: { argoproj-labs/gatewayAPI: { httpRoute: 7 } } }",
      /^17 fault .*gatewayAPI/,
    ],
  ])("a fault that others follow from, %#", (text, right, wrong, remark) => {
    expect(said(text.replace(right, wrong))).toContainEqual(expect.stringMatching(remark));
  });

  test.each([
    ["constraint", "a version constraint"],
    ["allowTags", "a pattern"],
  ])("a %s past its limit", (field, what) => {
    expect(said(PIPELINE.replace("constraint: ^1.0", `${field}: ${"x".repeat(1001)}`))).toEqual([
      `6 fault spec.subscriptions[0].image.${field}: ${what} must not be longer than 1000 characters`,
    ]);
  });

  test("leaves alone what only looks wrong", () => {
    expect(said(CANARY.replace("0.05", "{{ args.service }}"))).toEqual([]);
    expect(
      said(PIPELINE.replace("Ship it", '"See outputs.txt of ${{ success() ? ctx.stage : len([]) }}"')),
    ).toEqual([]);
  });

  test("holds a Stage's verification to its templates' args, whatever their neighbours are named", () => {
    const odd = "apiVersion: v1\nkind: Service\nmetadata: { name: 7 }";
    const verified = `${PIPELINE}  verification: { analysisTemplates: [{ name: errors }] }`;
    expect(
      said([verified, CANARY.replace("Service: stable", "Service: other"), odd].join("\n---\n")),
    ).toEqual([
      "33 fault spec.verification: args.service was not resolved",
      expect.stringMatching(/note .*Service "other" is not in these files$/),
    ]);
  });

  test("reports each of an object's faults, not just the first", () => {
    const text = CANARY.replace("replicas", "replica")
      .replace("20 #", "-1 #")
      .replace("30s", "soon")
      .replace("image:", "imgae:");
    expect(
      lint(text)
        .map(({ line }) => line)
        .sort((a, b) => a - b),
    ).toEqual([6, 14, 19, 20]);
  });

  test("checks the other services' kinds", () => {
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
    expect(said(`${JSON.stringify(target)}\n${JSON.stringify(upgrade)}`)).toEqual([
      "1 fault metadata.labels: needs the label shipper-release",
      '2 fault metadata.name: must be "upgrade"',
      "2 fault spec.seedImageRef: needs a version and an image",
    ]);
  });

  const faulty = CANARY.replace("setWeight: 20", "setWeight: 120");
  const objects = parseAllDocuments(faulty).map((document) => document.toJS());
  const pretty = (value) => JSON.stringify(value, undefined, "\t");
  test.each([
    ["CRLF", faulty.replaceAll("\n", "\r\n")],
    ["a BOM", `\ufeff${faulty}`],
    ["UTF-16", Buffer.from(`\ufeff${faulty}`, "utf16le")],
    ["empty documents", `# a comment\n---\n---\n${faulty}---\n# nothing\n`],
    ["a merge key", faulty.replace("- setWeight: 120", "- <<: { setWeight: 120 }")],
    ["fields left empty", faulty.replace("  replicas: 3", "  replicas:\n  paused: no")],
    ["a List in JSON", pretty({ apiVersion: "v1", kind: "List", items: objects })],
    ["JSON objects in a row", objects.toReversed().map(pretty).join("\n")],
  ])("reads a file with %s, and points at the line", (_name, text) => {
    const lines = (Buffer.isBuffer(text) ? text.toString("utf16le") : text).split("\n");
    expect(lint(text)).toMatchObject([
      {
        severity: "fault",
        field: "spec.strategy.canary.steps[0].setWeight",
        line: lines.findIndex((line) => line.includes("120")) + 1,
      },
    ]);
  });
});
