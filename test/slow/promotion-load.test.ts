// Promotions that are large, many, stalled, or short of disk.
import { expect, test } from "@jest/globals";
import { KARGO, Promotion, Secret } from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { restartOnSmallDisk, SMALL_DISK_MIB } from "../../bench/neighbours/small-disk.ts";
import { chart, configMap } from "../../services/stages/src/steps/render/testing/charts.ts";
import { createProject, describeWithSandbox, eventually, serveHttp, shared } from "../support/index.ts";
import { pooledSandbox } from "../support/pool.ts";
import { specOf } from "../support/service-processes.ts";
import { createFreight, createPromotion, createStage, running } from "../support/stages.ts";

const LOST_LEASE = "the Lease could not be renewed";
const numbers = (count) => Array.from({ length: count }, (_, index) => index);
const step = (uses, config, more = {}) => ({ uses, config, ...more });

/** Starts the Promotion `p` in a new Project. */
async function promoting(sandbox, steps, prepare = async (_project) => {}) {
  const project = await createProject(sandbox);
  await prepare(project);
  await createStage(project, "test", { direct: true }, running(...steps));
  await createPromotion(project, "p", "test", await createFreight(project, "1"));
  const annotate = (name, value) =>
    project.patch(Promotion, "p", { metadata: { annotations: { [name]: value } } });
  const reaches = (status) => project.expectToReach(Promotion, "p", { status }, 150_000);
  async function ended() {
    const { status } = await reaches({ finishedAt: expect.any(String) });
    return status;
  }
  async function poll() {
    const token = `${performance.now()}`;
    await annotate(KARGO.refresh, token);
    await reaches({ lastHandledRefresh: token });
  }
  return { project, reaches, ended, poll };
}

/** Counts POSTs. Until it is opened, it leaves `/hang` unanswered and has `/wait` ask again. */
async function receiver() {
  const seen = { posts: 0, hanging: 0, isOpen: false };
  const { url } = await serveHttp((request, response) => {
    if (request.method === "POST") seen.posts++;
    if (request.url === "/hang" && !seen.isOpen) seen.hanging++;
    else response.writeHead(request.url === "/wait" && !seen.isOpen ? 202 : 200).end();
  });
  return Object.assign(seen, {
    post: step("http", { url, method: "POST" }),
    hang: step("http", { url: `${url}/hang`, timeout: "10m" }),
    wait: step("http", { url: `${url}/wait`, successExpression: "response.status == 200" }),
  });
}

async function withClone(files, use) {
  const git = await startGitServer({ anonymous: true });
  try {
    const { url } = await git.createRepository("files", files);
    await use(step("git-clone", { repoURL: url, checkout: [{ path: "src" }] }));
  } finally {
    await git.close();
  }
}

describeWithSandbox("one Project's Promotions", () => {
  test("update a YAML file of 4 MiB twenty times, while another's POST is sent once", async () => {
    const values = numbers(119_000)
      .map((n) => `app-${100_000 + n}:\n  image: web\n  tag: v1\n`)
      .join("");
    const padded = values + "#".repeat((4 << 20) - values.length);
    const updates = numbers(20).map((n) => ({ key: `app-${218_000 + n}.tag`, value: "v2" }));
    const server = await receiver();
    const other = await promoting(shared, [server.post, server.wait]);
    await withClone({ "values.yaml": padded }, async (clone) => {
      const { ended } = await promoting(shared, [
        clone,
        step("yaml-update", { path: "src/values.yaml", updates }),
      ]);
      expect(await ended()).toMatchObject({ phase: "Succeeded" });
    });
    server.isOpen = true;
    await other.poll();
    expect([(await other.ended()).phase, server.posts]).toEqual(["Succeeded", 1]);
    expect(shared.log("stages")).not.toContain(LOST_LEASE);
  });

  test("run every kind of task in a real worker", async () => {
    const files = {
      ...chart("web", { more: "dependencies: [{name: db, version: 1.0.0, repository: 'file://../db'}]\n" }),
      ...chart("db", { version: "2.0.0" }),
      "base/kustomization.yaml": "resources: [map.yaml]\n",
      "base/map.yaml": configMap("map"),
      "a.yaml": "a: 1\n",
      "b.json": '{"b": 1}',
    };
    const helm = { path: "src/web", releaseName: "r", setValues: [{ key: "a", value: "text" }] };
    const read = (uses, as, path, fromExpression) =>
      step(uses, { path, outputs: [{ name: "it", fromExpression }] }, { as });
    await withClone(files, async (clone) => {
      const { ended } = await promoting(shared, [
        clone,
        step("json-update", { path: "src/b.json", updates: [{ key: "b", value: "${{ 1 + 1 }}" }] }),
        step("yaml-merge", { inFiles: ["src/a.yaml", "src/b.json"], outFile: "merged.yaml" }),
        step("helm-update-chart", {
          path: "src/web",
          charts: [{ repository: "file://../db", name: "db", version: "2.0.0" }],
        }),
        step("helm-template", { ...helm, outPath: "flat", outLayout: "flat" }),
        step("helm-template", { ...helm, outPath: "nested" }),
        step("kustomize-set-image", { path: "src/base" }),
        step("kustomize-build", { path: "src/base", outPath: "built" }),
        step("copy", { inPath: "src", outPath: "copy", ignore: "*.json" }),
        step("delete", { path: "copy/*.json", pathsAreGlobs: true, strict: true }, { continueOnError: true }),
        read("yaml-parse", "merged", "merged.yaml", "[a, b, ctx.stage]"),
        read("json-parse", "json", "src/b.json", "b"),
        read("yaml-parse", "flat", "flat/configmap-r-db.yaml", "data.version"),
        read("yaml-parse", "nested", "nested/web/templates/map.yaml", "fromJSON(data.values).a"),
        read("yaml-parse", "built", "built/configmap-map.yaml", "kind"),
      ]);
      const status = await ended();
      expect([status.phase, status.message]).toEqual(["Succeeded", undefined]);
      expect(status.stepExecutionMetadata[9].message).toBe("copy/*.json does not exist");
      expect(["merged", "json", "flat", "nested", "built"].map((alias) => status.state[alias].it)).toEqual([
        [1, 2, "test"],
        2,
        "2.0.0",
        "text",
        "ConfigMap",
      ]);
    });
  });

  test("store 200 quick steps in a few writes", async () => {
    const { project, ended } = await promoting(
      shared,
      numbers(200).map((n) => step("compose-output", { n })),
    );
    const { phase, stepExecutionMetadata, state } = await ended();
    expect([phase, stepExecutionMetadata.length, state["step-200"]]).toEqual(["Succeeded", 200, { n: 199 }]);
    expect(
      project.writes().filter(({ objectRef }) => objectRef.resource === "promotions").length,
    ).toBeLessThan(10);
  });

  test("take four places however many they are, and hold up neither another Project nor an abort", async () => {
    const server = await receiver();
    const project = await createProject(shared);
    const freight = await createFreight(project, "1");
    const names = numbers(50).map((n) => `s${n}`);
    await Promise.all(
      names.map((name) => createStage(project, name, { direct: true }, running(server.hang))),
    );
    await Promise.all(names.map((name) => createPromotion(project, name, name, freight)));
    const statuses = async () => (await project.list(Promotion)).map(({ status }) => status);
    await eventually(async () => {
      const all = await statuses();
      expect(all.filter((status) => status?.phase === "Running")).toHaveLength(50);
      expect(all.filter((status) => status.stepExecutionMetadata)).toHaveLength(4);
    }, 90_000);

    const other = await promoting(shared, [server.post]);
    expect(await other.ended()).toMatchObject({ phase: "Succeeded" });
    const queued = (await project.list(Promotion)).find(({ status }) => !status.stepExecutionMetadata)
      .metadata.name;
    await project.patch(Promotion, queued, { metadata: { annotations: { [KARGO.abort]: "terminate" } } });
    await project.expectToReach(Promotion, queued, { status: { phase: "Aborted" } });
    expect(server.hanging).toBe(4);
  });

  test("mask a secret that lies across the cut of a message, and the tokens that it was exchanged for", async () => {
    const [password, token] = ["hunter2-".repeat(5000), "granted-0123456789"];
    const { url } = await serveHttp(({ url: path, headers }, response) => {
      const echo = `${"x".repeat(4000)} ${headers.authorization.split(" ")[1]} ${password}`;
      response.writeHead(path === "/token" ? 200 : 401).end(JSON.stringify({ access_token: token, echo }));
    });
    const login = url.replace("//", "//robot:${{ secret('api').pin }}@");
    const { ended } = await promoting(
      shared,
      [
        step("http", {
          url: `${login}/token`,
          outputs: [{ name: "it", fromExpression: "response.body.access_token" }],
        }),
        step("http", { url: login, errorExpression: "response.body.echo" }),
      ],
      (project) =>
        project.create(Secret, { metadata: { name: "api" }, stringData: { password, pin: "open-sesame" } }),
    );
    const { state, message } = await ended();
    expect(state["step-1"]).toEqual({ it: "*****" });
    expect(message).toMatch(/x \*{5} \*{5}$/);
  });

  test("end if the API server refuses their status", async () => {
    const server = await receiver();
    const rule = { expression: "!has(object.status.stepExecutionMetadata)", message: "no steps, please" };
    const { ended } = await promoting(shared, [server.post, server.post], (project) =>
      refusing(project, rule),
    );
    expect(await ended()).toMatchObject({
      phase: "Errored",
      message: expect.stringMatching(/^the API server refuses the Promotion's status: .*no steps, please/),
    });
    expect(server.posts).toBe(1);
  });
});

/** Has an admission policy judge the statuses of the Project's Promotions. Resolves once it is in force. */
async function refusing(project, rule) {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: project.name } };
  const resourceRules = [
    {
      apiGroups: ["kargo.akuity.io"],
      apiVersions: ["*"],
      operations: ["UPDATE"],
      resources: ["promotions/status"],
    },
  ];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": project.name } };
  const items = [
    {
      ...common,
      kind: "ValidatingAdmissionPolicy",
      spec: { matchConstraints: { resourceRules, namespaceSelector }, validations: [rule] },
    },
    {
      ...common,
      kind: "ValidatingAdmissionPolicyBinding",
      spec: { policyName: project.name, validationActions: ["Deny"] },
    },
  ];
  await project.kubectl(["create", "-f-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  await createPromotion(project, "probe", "absent", "absent");
  const probe = () =>
    project.patch(
      Promotion,
      "probe",
      { status: { stepExecutionMetadata: [{ alias: `${performance.now()}` }] } },
      "status",
    );
  await eventually(() => expect(probe()).rejects.toThrow(rule.message));
}

describeWithSandbox("a step that has finished", () => {
  const sandbox = pooledSandbox("gateway", "stages");

  test("is not repeated after a stall that costs the Lease", async () => {
    const server = await receiver();
    const { ended, reaches } = await promoting(sandbox, [server.post, server.hang]);
    await reaches({ currentStep: 1 });
    const { pid } = sandbox.process("stages");
    process.kill(pid, "SIGSTOP");
    try {
      await eventually(async () => {
        const { items } = JSON.parse(await sandbox.kubectl(["get", "leases", "-A", "-ojson"]));
        const { spec } = items.find(({ metadata }) => metadata.name.includes("stages"));
        expect(Date.now()).toBeGreaterThan(Date.parse(spec.renewTime) + spec.leaseDurationSeconds * 1000);
      });
      server.isOpen = true;
    } finally {
      process.kill(pid, "SIGCONT");
    }
    const { phase, state } = await ended();
    expect(sandbox.log("stages")).toContain(LOST_LEASE);
    expect([phase, server.posts, state["slipway/ledger"].restarts]).toEqual(["Succeeded", 1, undefined]);
  });

  test("is not repeated by a Promotion that keeps starting over, which ends", async () => {
    const server = await receiver();
    const { ended } = await promoting(sandbox, [server.post, server.hang]);
    for (const attempts of [1, 2, 3, 4]) {
      await eventually(() => expect(server.hanging).toBe(attempts));
      await sandbox.kill("stages");
      await sandbox.start("stages");
    }
    expect(await ended()).toMatchObject({
      phase: "Errored",
      message: expect.stringContaining("has started over 3 times"),
    });
    expect([server.posts, server.hanging]).toEqual([1, 4]);
  });

  test("is not repeated when the disk is full, and a Project that would fill it fails alone", async () => {
    const fill = await restartOnSmallDisk(sandbox.dir, specOf(sandbox, "stages"));
    const server = await receiver();
    const write = (path, contents = "text") => step("file-write", { path, contents });
    const waiter = await promoting(sandbox, [server.post, server.wait]);
    await waiter.reaches({ currentStep: 1, message: expect.any(String) });

    const copies = numbers(SMALL_DISK_MIB * 0.75).map((n) =>
      step("copy", { inPath: "big", outPath: `copy-${n}` }),
    );
    const hog = await promoting(sandbox, [
      write("big", "${{ repeat('abcd', 262144) }}"),
      ...copies,
      server.wait,
    ]);
    expect(await hog.ended()).toMatchObject({
      phase: "Errored",
      message: `the Project's running Promotions take more than their ${SMALL_DISK_MIB / 2} MiB of the work directory`,
    });
    expect(await (await promoting(sandbox, [write("small")])).ended()).toMatchObject({ phase: "Succeeded" });

    const late = await receiver();
    fill();
    const crowded = await promoting(sandbox, [late.post, late.wait, write("small")]);
    await crowded.reaches({ currentStep: 1, message: expect.any(String) });
    for (const _ of numbers(3)) await crowded.poll();
    late.isOpen = true;
    await crowded.poll();
    expect((await crowded.ended()).message).toMatch(/^step step-3: the work directory is full/);

    server.isOpen = true;
    await waiter.poll();
    expect([(await waiter.ended()).phase, server.posts, late.posts]).toEqual(["Succeeded", 1, 1]);
  });
});
