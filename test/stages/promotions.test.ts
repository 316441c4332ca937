// Promotions in a real control plane. Argo CD is played by patching its real Application CRD.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import {
  Application,
  Freight,
  KARGO,
  KubeEvent,
  Promotion,
  PromotionTask,
  Secret,
  Stage,
} from "@slipway/resources";
import { APPLICATION_CRD } from "@slipway/sandbox/servers/argo-cd";
import { createApplication } from "../support/argo-cd.ts";
import { describeWithSandbox, eventually, type Namespace, serveHttp, shared } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { createProject, freightDraft } from "../support/project.ts";
import { createFreight, createPromotion, createStage, running } from "../support/stages.ts";

const origin = { kind: "Warehouse", name: "images" };
const compose = (as: string, config: object, more = {}) => ({ uses: "compose-output", as, config, ...more });

/** A Project with one piece of Freight, and a Stage `test` that has these steps. */
async function projectWith(steps: object[], { vars = [], sandbox = shared } = {}) {
  const project = await createProject(sandbox);
  const freight = await project.create(
    Freight,
    freightDraft("images", { images: [{ repoURL: "web", tag: "1.10" }] }),
  );
  await project.create(Stage, {
    metadata: { name: "test" },
    spec: {
      vars,
      requestedFreight: [{ origin, sources: { direct: true } }],
      promotionTemplate: { spec: { steps } },
    },
  });
  const promote = (name: string, spec: object = { freight: freight.metadata.name }) =>
    project.create(Promotion, { metadata: { name }, spec: { stage: "test", ...spec } });
  return { project, promote, freight: freight.metadata.name };
}

function reaches(project: Namespace, name: string, status: object) {
  return project.expectToReach(Promotion, name, { status });
}

function outcomes({ status }: Promotion) {
  return status!.stepExecutionMetadata!.map((step) => `${step.alias} ${step.status}`);
}

function workDirOf({ metadata }: Promotion) {
  return join(shared.dir, "state/data/stages/promotions", metadata.uid);
}

function hasWorkDir(promotion: Promotion) {
  return existsSync(workDirOf(promotion));
}

describeWithSandbox("a Promotion", () => {
  test.concurrent("ends, running or waiting, when its Stage loses its steps", async () => {
    const { url } = await serveHttp((_request, response) => response.end());
    const { project, promote } = await projectWith([
      { uses: "http", config: { url, successExpression: "false" } },
    ]);
    await promote("first");
    await reaches(project, "first", { stepExecutionMetadata: [{ status: "Running" }] });
    await promote("second");
    await reaches(project, "second", { phase: "Pending" });

    await project.patch(Stage, "test", { spec: { promotionTemplate: null } });
    for (const name of ["first", "second"])
      await reaches(project, name, {
        phase: "Errored",
        message: expect.stringContaining("no longer has steps"),
      });
  });

  test.concurrent("runs its Stage's steps and tasks, and never its author's", async () => {
    const { project, promote, freight } = await projectWith(
      [
        {
          task: { name: "version" },
          as: "version",
          vars: [{ name: "build", value: "${{ vars.branch }}-1234567" }],
        },
        {
          uses: "set-metadata",
          config: {
            updates: [
              {
                kind: "Stage",
                name: "${{ ctx.stage }}",
                values: { version: "${{ quote(outputs.version.number) }}" },
              },
            ],
          },
        },
        compose("read", {
          version: "${{ quote(stageMetadata('test').version) }}",
          tag: "${{ quote(imageFrom('web').Tag) }}",
        }),
      ],
      { vars: [{ name: "branch", value: "main" }] },
    );
    await project.create(PromotionTask, {
      metadata: { name: "version" },
      spec: {
        vars: [{ name: "build" }],
        steps: [compose("cut", { number: '${{ vars.build | split("-") | last() | quote() }}' })],
      },
    });
    await promote("by-hand", {
      origin,
      steps: [{ uses: "fail" }],
      vars: [{ name: "branch", value: "mine" }],
    });

    const done = await reaches(project, "by-hand", { phase: "Succeeded" });
    expect(outcomes(done)).toEqual(["version::cut Succeeded", "step-2 Succeeded", "read Succeeded"]);
    expect(done).toMatchObject({
      metadata: { labels: { [KARGO.stage]: "test" }, ownerReferences: [{ kind: "Stage", controller: true }] },
      spec: { freight, vars: [{ name: "branch", value: "main" }] },
      status: {
        state: { version: { number: "1234567" }, read: { version: "1234567", tag: "1.10" } },
        freightCollection: { items: { "Warehouse/images": { name: freight } } },
      },
    });
    await eventually(async () => {
      const events = await project.events("by-hand");
      expect(events.map(({ reason }) => reason)).toEqual(["PromotionCreated", "PromotionSucceeded"]);
      expect(events[1].metadata.annotations).toMatchObject({ "event.kargo.akuity.io/freight-name": freight });
      expect(hasWorkDir(done)).toBe(false);
    });
  });

  test.concurrent("goes on after a failure only where a condition says so", async () => {
    const { project, promote } = await projectWith([
      { uses: "fail", as: "tolerated", continueOnError: true },
      { uses: "fail", as: "fatal", config: { message: "${{ status('tolerated') }} twice" } },
      compose("next", {}),
      compose("report", {}, { if: "${{ failure() }}" }),
    ]);
    await promote("p");
    const done = await reaches(project, "p", { phase: "Failed", message: "step fatal: Failed twice" });
    expect(outcomes(done)).toEqual(["tolerated Failed", "fatal Failed", "next Skipped", "report Succeeded"]);
  });

  test.concurrent("packs, unpacks and edits files, and gives its Freight an alias that is free", async () => {
    const name = "${{ ctx.targetFreight.name }}";
    const updates = [{ key: "app.version", value: "v${{ imageFrom('web').Tag }}" }];
    const outputs = [{ name: "version", fromExpression: "app.version" }];
    const { project, promote, freight } = await projectWith([
      { uses: "file-write", config: { path: "in/a.toml", contents: 'app.version = "v0"' } },
      { uses: "tar", config: { inPath: "in", outPath: "in.tgz", gzip: true } },
      { uses: "untar", config: { inPath: "in.tgz", outPath: "out" } },
      { uses: "toml-update", config: { path: "out/a.toml", updates } },
      { uses: "toml-parse", as: "read", config: { path: "out/a.toml", outputs } },
      { uses: "set-freight-alias", config: { name, alias: "${{ outputs.read.version }}" } },
      { uses: "set-freight-alias", as: "again", config: { name, alias: "taken" } },
    ]);
    const draft = freightDraft("images", { images: [{ repoURL: "web", tag: "2" }] });
    const other = await project.create(Freight, { ...draft, alias: "taken" });
    await promote("p");
    const message = `step again: the alias "taken" is taken by Freight ${other.metadata.name}`;
    await reaches(project, "p", { phase: "Failed", message });
    await project.expectToReach(Freight, freight, {
      alias: "v1.10",
      metadata: { labels: { [KARGO.alias]: "v1.10" } },
    });
  });

  test.concurrent.each([
    ["an unknown step", { uses: "jira" }, "no step named jira"],
    [
      "an unknown step whose if is true",
      { uses: "jira", if: "${{ ctx.stage == 'test' }}" },
      "no step named jira",
    ],
    ["a missing task", { task: { name: "gone" } }, "PromotionTask gone does not exist"],
    [
      "a kind of credential that Slipway lacks",
      { uses: "git-clone", config: { repoURL: "https://127.0.0.1:1/${{ ctx.stage }}" } },
      "gcpServiceAccountKey",
    ],
  ])("with %s ends before its first step", async (_name, step, why) => {
    const { project, promote } = await projectWith([compose("first", {}), step]);
    await project.create(Secret, {
      metadata: { name: "git", labels: { [KARGO.credentialType]: "git" } },
      stringData: { repoURL: "https://127.0.0.1:1/test", gcpServiceAccountKey: "{}" },
    });
    await promote("p");
    const { status } = await reaches(project, "p", {
      phase: "Errored",
      message: expect.stringContaining(why),
    });
    expect(status!.stepExecutionMetadata).toBeUndefined();
  });

  test.concurrent(
    "skips an unknown step whose if is false, and fails at one whose if becomes true",
    async () => {
      const { project, promote } = await projectWith([
        { uses: "jira", as: "off", if: "${{ false }}" },
        { uses: "jira", as: "late", if: "${{ outputs.first?.go == nil }}", continueOnError: true },
        compose("first", { go: true }),
        { uses: "jira", as: "on", if: "${{ outputs.first.go }}" },
      ]);
      await promote("p");
      const done = await reaches(project, "p", {
        phase: "Errored",
        message: "step on: Slipway has no step named jira",
      });
      expect(outcomes(done)).toEqual(["off Skipped", "late Errored", "first Succeeded", "on Errored"]);
    },
  );

  test.concurrent(
    "reads nil from a step or a task that gave no output, and not from a misspelt one",
    async () => {
      const { project, promote } = await projectWith([
        { uses: "file-write", as: "w", config: { path: "a", contents: "a" } },
        compose("skipped", { x: 1 }, { if: "${{ false }}" }),
        compose("read", {
          message: '${{ outputs.w.commitMessage ?? "none" }}',
          deep: '${{ outputs.skipped.a.b ?? "none" }}',
          isNil: "${{ outputs.skipped == nil }}",
        }),
        compose("misspelt", { x: '${{ outputs.x.commitMessage ?? "none" }}' }),
      ]);
      await promote("p");
      const { status } = await reaches(project, "p", {
        phase: "Errored",
        message: expect.stringContaining("step misspelt"),
      });
      expect(status.state.read).toEqual({ message: "none", deep: "none", isNil: true });
    },
  );

  test.concurrent("is aborted in the middle of a step, or while it is queued", async () => {
    let [opened, closed] = [0, 0];
    const hang = (_request, response) => (opened++, response.on("close", () => closed++));
    const { url } = await serveHttp(hang);
    const { project, promote } = await projectWith([
      { uses: "http", as: "hang", config: { url, timeout: "10m" } },
      compose("never", {}, { if: "${{ always() }}" }),
    ]);
    const abort = (name: string, value: string) =>
      project.patch(Promotion, name, { metadata: { annotations: { [KARGO.abort]: value } } });
    await promote("first");
    const started = await reaches(project, "first", { stepExecutionMetadata: [{ status: "Running" }] });
    expect(hasWorkDir(started)).toBe(true);
    await promote("second");
    await reaches(project, "second", { phase: "Pending" });

    await abort("second", "terminate");
    await reaches(project, "second", { phase: "Aborted" });
    const actor = JSON.parse(await project.kubectl(["auth", "whoami", "-ojson"])).status.userInfo.username;
    await abort("first", JSON.stringify({ action: "terminate", actor }));
    const aborted = await reaches(project, "first", {
      phase: "Aborted",
      message: `Promotion terminated by ${actor}`,
    });
    expect(outcomes(aborted)).toEqual(["hang Aborted"]);
    await eventually(() => expect([opened, closed, hasWorkDir(aborted)]).toEqual([1, 1, false]));
  });

  test.concurrent(
    "retries after a back-off, and keeps a secret that it passes on out of all that is stored",
    async () => {
      const token = "s3cr3t-of-the-promotion";
      const seen: { at: number; header: string }[] = [];
      const dropFirst = (request, response) =>
        seen.push({ at: Date.now(), header: request.headers["x-token"] }) === 1
          ? response.destroy()
          : response.end();
      const { url } = await serveHttp(dropFirst);
      const { project, promote } = await projectWith([
        compose("login", { header: "Bearer ${{ secret('api').token }}" }),
        {
          uses: "http",
          retry: { errorThreshold: 2 },
          config: { url, headers: [{ name: "X-Token", value: "${{ outputs.login.header }}" }] },
        },
        {
          uses: "set-metadata",
          config: {
            updates: [{ kind: "Stage", name: "test", values: { token: "${{ secrets.api.token }}" } }],
          },
        },
        { uses: "fail", config: { message: "refused ${{ outputs.login.header }}" } },
      ]);
      await project.create(Secret, { metadata: { name: "api" }, stringData: { token } });
      await promote("p");
      await reaches(project, "p", {
        phase: "Failed",
        message: "step step-4: refused Bearer *****",
        state: { login: { header: "Bearer *****" } },
      });
      expect(seen.map(({ header }) => header)).toEqual([`Bearer ${token}`, `Bearer ${token}`]);
      expect(seen[1].at - seen[0].at).toBeGreaterThanOrEqual(990);

      await project.expectToReach(Stage, "test", {
        status: { lastPromotion: { name: "p" }, metadata: { token: "*****" } },
      });
      await eventually(async () => expect(await project.events("p")).toHaveLength(2));
      const stored = await Promise.all([
        project.list(Promotion),
        project.list(Stage),
        project.list(KubeEvent),
      ]);
      expect(JSON.stringify(stored) + shared.log("stages")).not.toContain(token);
    },
  );
});

describeWithSandbox("a Promotion to Argo CD", () => {
  const repoURL = "https://git.test/shop.git";
  const target = { name: "shop", namespace: "${{ ctx.project }}" };
  const revision = "${{ imageFrom('web').Tag }}";
  const update = {
    uses: "argocd-update",
    config: {
      apps: [{ ...target, sources: [{ repoURL, desiredRevision: revision, updateTargetRevision: true }] }],
    },
  };
  const source = { repoURL, path: ".", targetRevision: "old", helm: { values: "kept: true" } };
  const createShop = (project: Namespace, authorized: string) =>
    project.create(Application, {
      metadata: { name: "shop", annotations: { [KARGO.authorizedStage]: authorized } },
      spec: {
        project: "default",
        destination: { namespace: "shop" },
        sources: [source],
        syncPolicy: { syncOptions: ["Prune=false"] },
      },
    });

  test.concurrent(
    "asks for one sync even if it has to start over, and follows it without polling",
    async () => {
      const { project, promote } = await projectWith([
        update,
        { uses: "argocd-wait", config: { apps: [target] } },
      ]);
      await createShop(project, `other:test, ${project.name}:test`);
      await promote("p");

      const { operation } = await project.expectToReach(Application, "shop", {
        spec: { sources: [{ ...source, targetRevision: "1.10" }] },
        operation: { sync: { syncOptions: ["Prune=false"] } },
      });
      await reaches(project, "p", { message: expect.stringContaining("is syncing") });
      await project.patch(Promotion, "p", { metadata: { annotations: { [KARGO.refresh]: "again" } } });
      await reaches(project, "p", { lastHandledRefresh: "again" });

      const at = "2026-01-01T00:00:00Z";
      const operationState = {
        operation,
        phase: "Succeeded",
        startedAt: at,
        finishedAt: at,
        syncResult: { revision: "", revisions: ["1.10"] },
      };
      await project.patch(Application, "shop", {
        operation: null,
        status: {
          operationState,
          sync: { status: "Synced", revisions: ["1.10"] },
          health: { status: "Healthy" },
        },
      });
      const waiting = await reaches(project, "p", {
        currentStep: 1,
        message: expect.stringContaining("has not been refreshed"),
      });

      rmSync(workDirOf(waiting), { recursive: true });
      await project.patch(Promotion, "p", { metadata: { annotations: { [KARGO.refresh]: "lost" } } });
      await reaches(project, "p", { currentStep: 1, lastHandledRefresh: "lost" });
      expect(hasWorkDir(waiting)).toBe(true);
      expect(project.writes().filter(({ objectRef }) => objectRef.resource === "applications")).toHaveLength(
        1,
      );

      await project.patch(Application, "shop", {
        metadata: { annotations: { "argocd.argoproj.io/refresh": null } },
        status: { reconciledAt: at },
      });
      await project.expectToReach(Application, "shop", {
        metadata: { annotations: { "argocd.argoproj.io/refresh": "normal" } },
      });
      await project.patch(Application, "shop", {
        metadata: { annotations: { "argocd.argoproj.io/refresh": null } },
        status: { reconciledAt: "2026-01-01T00:00:01Z" },
      });
      const apps = [{ name: "shop", namespace: project.name, desiredRevisions: ["1.10"] }];
      await reaches(project, "p", {
        phase: "Succeeded",
        healthChecks: [{ uses: "argocd-update", config: { apps } }],
      });
    },
  );

  test.concurrent(
    "leaves alone an Application that does not name its Stage, and times out on one that never settles",
    async () => {
      const { project, promote } = await projectWith([
        { ...update, continueOnError: true },
        { uses: "argocd-wait", retry: { timeout: "1s" }, config: { apps: [target] } },
      ]);
      const application = await createShop(project, "*:*");
      await promote("p");
      await reaches(project, "p", {
        phase: "Errored",
        stepExecutionMetadata: [
          { message: expect.stringContaining(KARGO.authorizedStage) },
          { message: expect.stringContaining("timed out") },
        ],
      });
      const { spec, operation } = (await project.get(Application, "shop"))!;
      expect([spec, operation]).toEqual([application.spec, undefined]);
    },
  );
});

describeWithSandbox("after the service is killed", () => {
  const sandbox = pooledSandbox("gateway", "stages");

  test("a waiting Promotion goes on, and one that was in mid-step or held a secret starts over without repeating a request", async () => {
    const begun: string[] = [];
    let isKilled = false;
    const { url } = await serveHttp((request, response) => {
      const [, step, name] = request.url!.split("/");
      if (step === "begin") begun.push(name);
      if (isKilled || request.url !== "/wait/busy") response.writeHead(isKilled ? 200 : 202).end();
    });
    const cases = [
      { name: "waiting", word: "waiting", message: expect.any(String) },
      { name: "busy", word: "busy" },
      { name: "private", word: "${{ secret('api').word }}", message: expect.any(String) },
    ];
    const projects = await Promise.all(
      cases.map(async ({ name, word, message }) => {
        const steps = [
          compose("said", { word }),
          { uses: "http", config: { url: `${url}/begin/\${{ outputs.said.word }}` } },
          {
            uses: "http",
            config: {
              url: `${url}/wait/${name}`,
              timeout: "10m",
              successExpression: "response.status == 200",
            },
          },
        ];
        const { project, promote } = await projectWith(steps, { sandbox });
        await project.create(Secret, { metadata: { name: "api" }, stringData: { word: "hush" } });
        await promote("p");
        await reaches(project, "p", { currentStep: 2, ...(message && { message }) });
        return project;
      }),
    );

    await sandbox.kill("stages");
    isKilled = true;
    await sandbox.start("stages");
    for (const project of projects) await reaches(project, "p", { phase: "Succeeded" });
    expect(begun.toSorted()).toEqual(["busy", "hush", "waiting"]);
    const done = await Promise.all(projects.map((project) => project.get(Promotion, "p")));
    expect(done.map(({ status }) => status.state["slipway/ledger"].restarts)).toEqual([undefined, 1, 1]);
  });

  test("the sync of a Promotion that was deleted meanwhile is ended", async () => {
    const isServed = (await sandbox.kubectl(["get", "crd", "-oname"])).includes(
      APPLICATION_CRD.metadata.name,
    );
    if (!isServed) await sandbox.kubectl(["create", "-f-"], JSON.stringify(APPLICATION_CRD));
    const project = await createProject(sandbox);
    const update = await eventually(() => createApplication(project));
    await createStage(project, "test", { direct: true }, running(update));
    await createPromotion(project, "p", "test", await createFreight(project, "1"));
    await project.expectToReach(Application, "web", { operation: {} });

    await sandbox.kill("stages");
    await project.delete(Promotion, "p");
    await sandbox.start("stages");
    await eventually(async () => expect((await project.get(Application, "web"))!.operation).toBeUndefined());
  });
});
