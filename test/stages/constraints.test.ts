import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ensureTools } from "@slipway/sandbox";
import { parse } from "yaml";
import { parseConstraint } from "../../services/stages/src/model/constraint.ts";
import { parseVersion } from "../../services/stages/src/model/version.ts";
import { describeWithSandbox, launch, succeeded } from "../support/index.ts";

const OPERATORS = ["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^", ">= "];
const BOUNDS =
  "* x-0 0 0.0 0.0.0 0.0.3 0.2 0.2.3 1 1.x 1.x.3 1-0 1.2 v1.2.X 1.2-0 1.2.3 1.2.3-rc.1 1.2.3+b".split(" ");
const COMPOUND = [
  "1.2 - 1.4.5",
  "0.2.3 - 1",
  ">=1, <2",
  ">=1.2.3-0 <2",
  ">1 ,<3",
  "^0.2 || ~1.2.3-0",
  "0 - 1.2 || 2, !=2.0.0",
  " 1.2.3  -  2 , != 1.3",
];
const VERSIONS =
  `0.0.0 0.0.0-a 0.0.3 0.0.4 0.1.0 0.1.3 0.2.0 0.2.3 0.2.9 0.3.0 1 1.0.0-0 1.1.9 v1.2 1.2.0-0 1.2.3-1 1.2.3-rc 1.2.3-rc.1
  1.2.3-rc.10 1.2.3 1.2.3+c 1.2.4-0 1.2.9 1.3.0-a 1.3.0 1.4.5 1.04.6 2.0.0-0 2.0.0 2.1.0 20250101120000`.split(
    /\s+/,
  );

describeWithSandbox("version constraints", () => {
  test("admit what they admit in Helm, which has the same library as Kargo", async () => {
    const constraints = [
      ...OPERATORS.flatMap((operator) => BOUNDS.map((bound) => operator + bound)),
      ...COMPOUND,
    ];
    const chart = mkdtempSync(join(process.env.TEST_SCRATCH, "constraints-"));
    mkdirSync(join(chart, "templates"));
    writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: constraints\nversion: 1.0.0\n");
    writeFileSync(join(chart, "values.yaml"), JSON.stringify({ constraints, versions: VERSIONS }));
    writeFileSync(
      join(chart, "templates/admitted.yaml"),
      `{{ range $c := .Values.constraints }}
{{ quote $c }}: "{{ range $.Values.versions }}{{ if semverCompare $c . }}{{ . }} {{ end }}{{ end }}"
{{ end }}`,
    );
    const { helm } = await ensureTools(["helm"]);
    const theirs = parse(await succeeded(launch(helm, ["template", chart]).finished));

    const admitted = (text) => VERSIONS.filter((version) => parseConstraint(text)(parseVersion(version)));
    const ours = constraints.map((text) => [
      text,
      admitted(text)
        .map((version) => `${version} `)
        .join(""),
    ]);
    expect(Object.fromEntries(ours)).toEqual(theirs);
  });
});
