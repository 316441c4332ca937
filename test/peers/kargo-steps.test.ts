// Runs the vectors' cases as real Promotions. With RECORD=1, it writes Kargo's results into the file.
// With ALL=1, it runs every case under Slipway too.
import assert from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { KARGO, Project, Promotion, Stage } from "@slipway/resources";
import { expectedOf, resultOf } from "../../services/stages/src/testing/cases/case.ts";
import { FREIGHT, OBJECTS, PROJECT } from "../../services/stages/src/testing/cases/project.ts";
import { startServers } from "../../services/stages/src/testing/cases/servers.ts";
import { eventually, ownSandbox } from "../support/index.ts";
import { KARGO_CRDS, runKargo } from "./support/kargo.ts";
import { describeWithPeers } from "./support/peers.ts";

const FILE = "test/vectors/kargo-promotions.jsonl";
const CASES = readFileSync(FILE, "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));
/** Kargo runs these with the programs of its image: git 2.42 or later, and Helm 3. */
const lacksTools = (line) =>
  !process.env.PEER_KARGO_PATH && /"create":true|helmCharts/.test(JSON.stringify(line));

/** `npm run conformance` runs them all without a cluster. These go through the whole service too. */
const UNDER_SLIPWAY = [
  "helm-template: no optional field",
  "helm-template: one file",
  "quote: inside JSON",
  "imageFrom: whole",
  "commitFrom: whole",
  "yaml-update: a value that is YAML",
  "kustomize-build: one file",
  "ctx: the actor",
  "an invalid config: an unknown field",
  "yaml-merge: a Kubernetes object",
  "asYAML",
  "asJSON",
  "git-commit: a step's message",
  "pull requests: from a commit to a merge, on github",
];
const isRecording = process.env.RECORD === "1";

describeWithPeers("the same Promotion", ["PEER_KARGO", "PEER_KARGO_SOURCE"], () => {
  const sandbox = ownSandbox(KARGO_CRDS, { SLIPWAY_ALLOW_CREDENTIALS_OVER_HTTP: "true" });
  runKargo(sandbox, "controller.allowCredentialsOverHTTP=true");
  let servers;
  let count = 0;

  beforeAll(async () => {
    servers = await startServers();
    await sandbox.client.create(Project, { metadata: { name: PROJECT } });
    await eventually(async () => {
      const { status } = await sandbox.client.get(Project, { name: PROJECT });
      assert(status.conditions.some((each) => each.type === "Ready" && each.status === "True"));
    });
    for (const [kind, object] of OBJECTS) await create(kind, object);
  });
  afterAll(async () => {
    if (isRecording) writeFileSync(FILE, CASES.map((each) => `${JSON.stringify(each)}\n`).join(""));
    await servers.close();
  });

  /** Kargo's webhooks look for what an object names in their caches, which may be behind. */
  const create = (kind, object) => eventually(() => sandbox.client.create(kind, object), 20_000);

  async function promote(shard, { name, spec, objects, files }) {
    const repository = files && (await servers.hosts.github.createRepository(`files/${name}`, files));
    const { vars, steps } = spec.promotionTemplate.spec;
    const promotionTemplate = { spec: { vars, steps: files ? inCheckout(steps, repository.url) : steps } };
    const metadata = { namespace: PROJECT, name, labels: { [KARGO.shard]: shard } };
    for (const [kind, object] of objects) await create(kind, object);
    await create(Stage, { metadata, spec: { ...spec, shard, promotionTemplate } });
    const created = await create(Promotion, {
      metadata,
      spec: { stage: name, freight: FREIGHT.metadata.name },
    });

    const promotion = await eventually(async () => {
      const found = await sandbox.client.get(Promotion, created.metadata);
      assert(hasSettled(found.status, shard), JSON.stringify(found.status));
      return found;
    });
    const ran = promotion.status.stepExecutionMetadata ?? [];
    const get = (kind, ref) => sandbox.client.get(kind, ref);
    if (!files) return { promotion, steps: ran, get };
    expect([ran[0], ran.at(-1)]).toMatchObject([{ status: "Succeeded" }, { status: "Succeeded" }]);
    for (const alias of ["checkout", "save", "publish"]) delete promotion.status.state[alias];
    return { promotion, steps: ran.slice(1, -2), files: await repository.git.files(), get };
  }

  const run = (line, shard?) => resultOf(line, `case-${++count}`, servers, (given) => promote(shard, given));

  describe("under Kargo", () => {
    for (const { name } of CASES.filter(lacksTools)) test.todo(`${name} (PEER_KARGO_PATH must be set)`);

    test.concurrent.each(CASES.filter((line) => !lacksTools(line)))("$name", async (line) => {
      const result = await run(line);
      if (isRecording) line.kargo = result;
      expect(result).toEqual(line.kargo);
    });
  });

  describe("under Slipway", () => {
    test.concurrent.each(process.env.ALL === "1" ? CASES.map(({ name }) => name) : UNDER_SLIPWAY)(
      "%s",
      async (name) => {
        const line = CASES.find((each) => each.name === name);
        expect(await run(line, "slipway")).toEqual(expectedOf(line));
      },
    );
  });
});

/** Git is the only way in and out of a real Promotion's working directory. */
function inCheckout(steps, repoURL) {
  const always = "${{ always() }}";
  return [
    { uses: "git-clone", as: "checkout", config: { repoURL, checkout: [{ path: "repo", branch: "main" }] } },
    ...steps,
    { uses: "git-commit", as: "save", if: always, config: { path: "repo", message: "Save" } },
    { uses: "git-push", as: "publish", if: always, config: { path: "repo" } },
  ];
}

/** It has ended, or a step is waiting. Slipway also shows a step that is only slow, without a message. */
function hasSettled({ phase, stepExecutionMetadata: steps }, shard) {
  return phase === "Running" ? steps && (!shard || steps.at(-1).message) : phase && phase !== "Pending";
}
