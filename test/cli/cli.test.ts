import { readFileSync, writeFileSync } from "node:fs";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import {
  AnalysisRun,
  AnalysisTemplate,
  Deployment,
  INSTANCE_ID_LABEL,
  Pod,
  Rollout,
  Service,
} from "@slipway/resources";
import { parse } from "yaml";
import {
  App,
  describeWithSandbox,
  eventually,
  launchSlipway,
  type Namespace,
  serveHttp,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";

const selector = { matchLabels: { app: "web" } };
const template = {
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "app", image: "web:1" }] },
};
const gated = { canary: { steps: [{ setWeight: 50 }, { pause: {} }, { pause: {} }] } };

/** A namespace with a healthy Rollout named web. */
async function deployed(spec: object = {}, prepare?: (namespace: Namespace) => Promise<unknown>) {
  const namespace = await shared.namespace();
  await prepare?.(namespace);
  await namespace.create(Rollout, {
    metadata: { name: "web" },
    spec: { replicas: 2, selector, template, strategy: { canary: {} }, ...spec },
  });
  await namespace.expectToReach(Rollout, "web", { status: { phase: "Healthy" } });
  return {
    namespace,
    run: (line: string) => namespace.slipway(...line.split(" ")),
    ok: (line: string) => succeeded(namespace.slipway(...line.split(" "))),
    start: (line: string) => launchSlipway([...line.split(" "), "-n", namespace.name], { env: shared.env }),
    expectStatus: (status: object) => new App(namespace).expectStatus(status),
  };
}

const failure = (message: string) => ({
  code: 1,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^error: .*${message}.*\n$`)),
});

async function activeImages(namespace: Namespace) {
  const pods = (await namespace.list(Pod)).filter(({ metadata }) => !metadata.deletionTimestamp);
  return pods.map(({ spec }) => spec.containers[0]?.image);
}

const withoutGateway = () => `--address 127.0.0.1:1 --kubeconfig ${shared.env.KUBECONFIG}`;

/** Takes a token that the cluster does not know, and calls the API server as the admin. */
async function serveAuthenticatingProxy(server: string, ca: Buffer) {
  const { url } = await serveHttp((request, response) => {
    if (request.headers.authorization !== "Bearer of-the-proxy") return response.writeHead(401).end();
    const headers = {
      "content-type": request.headers["content-type"] ?? "",
      authorization: `Bearer ${shared.env.SLIPWAY_TOKEN}`,
    };
    request.pipe(
      httpsRequest(server + request.url, { method: request.method, headers, ca }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode)),
      ),
    );
  });
  return url;
}

describeWithSandbox("the CLI", () => {
  test.concurrent("promote takes a canary through its pauses while status waits", async () => {
    const { namespace, run, ok, start, expectStatus } = await deployed({ strategy: gated });
    expect(await ok("set image web app=web:2")).toBe("rollout/web: set app=web:2\n");
    const status = start("status rollout/web");
    await expectStatus({ phase: "Paused", currentStepIndex: 1 });
    expect(await run("status web --timeout 500ms")).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("timed out"),
    });
    await eventually(() => expect(status.output.stdout).toContain("Paused"));

    await ok("pause ro web");
    expect(await ok("promote web")).toContain("resumed from the manual pause");
    await expectStatus({ message: "CanaryPauseStep", currentStepIndex: 1 });
    expect(await ok("promote web")).toContain("resumed from the pause at step 2 of 3");
    await expectStatus({ phase: "Paused", currentStepIndex: 2 });
    await ok("promote rollout web");

    expect(await status.finished).toEqual({
      code: 0,
      stdout: expect.stringMatching(/Paused.*\nHealthy\n$/s),
      stderr: "",
    });
    expect(await activeImages(namespace)).toEqual(["web:2", "web:2"]);
    expect(JSON.parse(await ok("promote web -o json"))).toMatchObject({ changed: false });
  });

  test.concurrent("a gate is waived only on purpose, and is then shown as waived", async () => {
    const { url } = await serveHttp((_request, response) =>
      response.setHeader("Content-Type", "application/json").end("5"),
    );
    const metrics = {
      endless: { interval: "1s", count: 1000, successCondition: "result == 5" },
      unclear: { successCondition: "result < 1", failureCondition: "result > 9" },
    };
    const analysis = (templateName: string) => ({ analysis: { templates: [{ templateName }] } });
    const steps = [{ setWeight: 50 }, { pause: {} }, analysis("endless"), analysis("unclear"), { pause: {} }];
    const { namespace, run, ok, expectStatus } = await deployed(
      { strategy: { canary: { steps } } },
      async (each) => {
        for (const [name, metric] of Object.entries(metrics))
          await each.create(AnalysisTemplate, {
            metadata: { name },
            spec: { metrics: [{ name, ...metric, provider: { web: { url } } }] },
          });
      },
    );
    await ok("set image web app=web:2 --revision 1");
    await expectStatus({ phase: "Paused", currentStepIndex: 1 });
    await ok("promote web");
    await expectStatus({ currentStepIndex: 2 });
    expect(await ok("promote web")).toContain("unchanged: it is not paused");
    expect(await run("promote web --step 2")).toEqual(failure("it is not at step 2"));

    expect(await ok("promote web --skip-current-step")).toContain("skipped step 3 of 5 (analysis)");
    await expectStatus({ phase: "Paused", currentStepIndex: 3 });
    for (const repeat of ["promote web", "promote web --skip-current-step"])
      expect(await run(repeat)).toEqual(failure("may be a repeat"));
    expect(await ok("why rollout/web")).toMatch(
      /slipway promote web --revision=2 --step=4 .*# waive the inconclusive analysis at step 4 of 5/,
    );
    expect(await ok("promote web --revision=2 --step=4")).toContain("waived the inconclusive analysis");
    await expectStatus({ phase: "Paused", currentStepIndex: 4 });

    await ok("promote web --full");
    await expectStatus({ phase: "Healthy" });
    expect(await ok("get rollout web")).toMatch(
      /✓ 2\/5.*\n +» 3\/5.*waived \(Skipped\)\n +» 4\/5.*waived \(Inconclusive\)\n +» 5\/5.*waived \(FullPromotion\)/,
    );
    expect(await namespace.list(AnalysisRun)).toHaveLength(2);
    await eventually(async () =>
      expect(await ok("timeline rollout/web")).toContain("waived the inconclusive analysis"),
    );
  });

  test.concurrent("every verb refuses a revision that has moved, with or without the gateway", async () => {
    const { namespace, run, ok, expectStatus } = await deployed({ strategy: gated });
    await ok("set image web app=web:2");
    await expectStatus({ phase: "Paused" });
    const { spec } = (await namespace.get(Rollout, "web"))!;
    const direct = withoutGateway();
    const lines = ["promote", "abort", "retry", "pause", "restart", "undo"].map((verb) => `${verb} web`);
    for (const line of [...lines, "set image web app=web:3", `abort web ${direct}`, `undo web ${direct}`])
      expect(await run(`${line} --revision 1`)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("it is at revision 2, not revision 1"),
      });
    expect(await namespace.get(Rollout, "web")).toMatchObject({
      spec,
      status: { phase: "Paused", currentStepIndex: 1 },
    });
    expect(await ok(`abort web --revision 2 ${direct}`)).toContain("aborted");
  });

  test.concurrent("abort, retry and promote --full, each straight after the last", async () => {
    const { namespace, run, ok, expectStatus } = await deployed({ strategy: gated });
    await ok("set image web *=web:2");
    await ok("abort web");
    expect(await run("status web")).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("RolloutAborted"),
    });
    expect(await run("promote web")).toEqual(failure("the update is aborted"));

    await ok("retry web");
    expect(await ok("status --watch=false web")).toMatch(/^(Progressing|Paused)/);
    await expectStatus({ phase: "Paused" });
    await ok("abort web");
    await ok("promote web --full");
    await ok("status web");
    expect(await activeImages(namespace)).toEqual(["web:2", "web:2"]);

    const version = (await succeeded(slipway(["--version"]))).trim();
    const web = `namespace="${namespace.name}",name="web"`;
    await eventually(async () =>
      expect((await shared.metrics("analysis")).split("\n")).toEqual(
        expect.arrayContaining([
          `rollout_info{${web},strategy="canary",traffic_router="",phase="Completed"} 1`,
          `rollout_phase{${web},strategy="canary",phase="Abort"} 0`,
          `rollout_info_replicas_available{${web}} 2`,
          `rollout_events_total{${web},type="Warning",reason="RolloutAborted"} 2`,
          `argo_rollouts_controller_info{version="${version}"} 1`,
          expect.stringContaining(`rollout_reconcile_count{${web}}`),
          expect.stringContaining('rollout_duration_seconds_count{status="Aborted"}'),
          expect.stringContaining('rollout_progression_duration_seconds_count{status="FastPromoted"}'),
        ]),
      ),
    );
  });

  test.concurrent("undo goes back, and restart replaces the pods", async () => {
    const { namespace, run, ok } = await deployed();
    for (const image of ["web:2", "web:3"]) {
      await ok(`set image web app=${image}`);
      await ok("status web");
    }
    expect(await ok("undo web")).toContain("going back to revision 2");
    expect(await run("undo web --to-revision 9")).toEqual(failure("there is no revision 9"));
    await ok("undo web --to-revision=1");
    await ok("status web");
    expect(await activeImages(namespace)).toEqual(["web:1", "web:1"]);

    const before = (await namespace.list(Pod)).map(({ metadata }) => metadata.uid);
    await ok("restart web --in 1s");
    await ok("status web");
    const survivors = (await namespace.list(Pod)).filter(
      ({ metadata }) => before.includes(metadata.uid) && !metadata.deletionTimestamp,
    );
    expect(survivors).toEqual([]);
  });

  test.concurrent("set image and undo change the target of a workloadRef", async () => {
    const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "base" };
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "{}" };
    const { namespace, ok } = await deployed({ template: undefined, workloadRef }, (each) =>
      each.create(Deployment, {
        metadata: { name: "base", annotations },
        spec: { replicas: 0, selector, template },
      }),
    );
    for (const [line, image] of [
      ["set image web app=web:2", "web:2"],
      ["undo web", "web:1"],
    ]) {
      expect(await ok(line)).toContain('in Deployment "base"');
      await ok("status web");
      expect(await activeImages(namespace)).toEqual([image, image]);
    }
    expect(await namespace.get(Deployment, "base")).toMatchObject({
      metadata: { annotations },
      spec: { template },
    });
    expect((await namespace.get(Rollout, "web"))?.spec.template).toBeUndefined();
  });

  test.concurrent("promote cuts a blue-green Rollout over", async () => {
    const strategy = { blueGreen: { activeService: "web", autoPromotionEnabled: false } };
    const { ok, expectStatus } = await deployed({ strategy }, (each) =>
      each.create(Service, {
        metadata: { name: "web" },
        spec: { selector: { app: "web" }, ports: [{ port: 80 }] },
      }),
    );
    await ok("set image web app=web:2");
    await expectStatus({ phase: "Paused" });
    expect(await ok("get rollout web")).toMatch(/Revision 2 {2}preview.*Revision 1 {2}stable {2}active/s);
    await ok("promote web");
    await ok("status web");
    // The old revision gets its deadline in the pass after the promotion.
    await eventually(async () =>
      expect(await ok("get rollout web")).toMatch(/Revision 2 {2}stable {2}active.*scales down in/s),
    );
  });

  test.concurrent("--watch shows a release as it happens, and ends when the Rollout is deleted", async () => {
    let errors = 1;
    const { url } = await serveHttp((_request, response) =>
      response.setHeader("Content-Type", "application/json").end(JSON.stringify({ errors })),
    );
    const metric = {
      name: "errors",
      interval: "1s",
      successCondition: "result.errors < 5",
      provider: { web: { url } },
    };
    const strategy = { canary: { ...gated.canary, analysis: { templates: [{ templateName: "errors" }] } } };
    const { namespace, ok, start } = await deployed({ strategy }, (each) =>
      each.create(AnalysisTemplate, { metadata: { name: "errors" }, spec: { metrics: [metric] } }),
    );
    const [watch, closed] = [start("get rollout web -w"), start("get rollout web --watch")];
    const expectFrame = (pattern: RegExp) =>
      eventually(() => expect(watch.output.stdout.split(/^--- .*\n/m).at(-1)).toMatch(pattern));
    try {
      await expectFrame(/✓ Healthy/);
      closed.child.stdout.destroy();
      await ok("set image web app=web:2");
      await expectFrame(
        /‖ 2\/3 {2}pause.*canary {2}web:2.*✓ Running.*pass if {2}result.errors < 5.*✓ \{"errors":1\}/s,
      );
      expect(await shared.metrics("analysis")).toContain(`analysis_run_info{namespace="${namespace.name}"`);
      expect(await closed.finished).toMatchObject({ code: 0, stderr: "" });
      errors = 9;
      await expectFrame(/✗ Degraded.*✗ \{"errors":9\}/s);
    } finally {
      await namespace.delete(Rollout, "web");
    }
    expect(await watch.finished).toMatchObject({ code: 1, stderr: 'error: Rollout "web" was deleted\n' });
    expect(watch.output.stdout).not.toContain("\x1b");
  });

  test.concurrent("list and get find Rollouts, whoever handles them", async () => {
    const { namespace, ok } = await deployed();
    await namespace.create(Rollout, {
      metadata: { name: "theirs", labels: { [INSTANCE_ID_LABEL]: "blue" } },
      spec: { selector, template, strategy: gated },
    });
    await ok("pause theirs");
    expect(await ok("get ro theirs")).toContain('left to another controller: its instance id is "blue"');
    expect(await ok("list")).toMatch(
      /^NAME .*\ntheirs .* other\nweb +Canary +Healthy +- +100 +2\/2 .* slipway\n$/,
    );
    expect(await ok("list rollouts -A")).toMatch(new RegExp(`^${namespace.name} +web `, "m"));
    expect(parse(await ok("get rollout/web -o yaml"))).toMatchObject({ revisions: [{ images: ["web:1"] }] });

    const kubeconfig = join(process.env.TEST_SCRATCH!, `${namespace.name}.kubeconfig`);
    writeFileSync(
      kubeconfig,
      `{ current-context: a, contexts: [{ name: a, context: { namespace: ${namespace.name} } }] }`,
    );
    for (const listing of [
      slipway(["-n", namespace.name, "get", "rollouts", "-ojson"], { env: shared.env }),
      slipway(["list", "-o=json"], { env: { ...shared.env, KUBECONFIG: kubeconfig } }),
    ])
      expect(JSON.parse(await succeeded(listing))).toMatchObject({
        rollouts: [{ name: "theirs" }, { name: "web" }],
      });
  });

  test.concurrent("each verb needs its own right, and a refusal does not say what exists", async () => {
    const { namespace, run, ok } = await deployed();
    const kubectl = (line: string) => namespace.kubectl(line.split(" "));
    await kubectl("create role steer --verb=patch --resource=rollouts.argoproj.io/status");
    await kubectl(`create rolebinding steer --role=steer --serviceaccount=${namespace.name}:default`);
    // Refusals are cached too, so the right must be in force before it is first asked for.
    const as = `--as=system:serviceaccount:${namespace.name}:default`;
    await eventually(() => kubectl(`auth can-i patch rollouts.argoproj.io --subresource=status ${as}`));
    const token = `--token ${(await kubectl("create token default")).trim()}`;

    expect(await ok(`abort web ${token}`)).toContain("unchanged");
    expect(shared.log("analysis")).toContain(`"user":"system:serviceaccount:${namespace.name}:default"`);
    await ok("pause web");
    for (const [line, verb] of [
      ["get rollout absent", "get"],
      ["status absent", "watch"],
      ["list", "list"],
      ["restart absent", "patch"],
      ["undo absent", "get"],
      ["promote web", "patch"],
    ])
      expect(await run(`${line} ${token}`)).toEqual(failure(`may not ${verb} rollouts.argoproj.io `));
  });

  test.concurrent("status fails when its release is undone, and --timeout outlasts the gateway", async () => {
    const { run, ok, start, expectStatus } = await deployed({ strategy: gated });
    await ok("set image web app=web:2");
    const statuses = [start("status web"), start(`status web ${withoutGateway()}`)];
    for (const { output } of statuses)
      await eventually(() => expect(output.stdout).toContain("Paused - CanaryPauseStep\n"));
    expect(await run("status web --timeout 1s --address 127.0.0.2:1")).toEqual({
      code: 3,
      stdout: "",
      stderr: expect.not.stringContaining("round_robin"),
    });
    await ok("undo web");
    for (const { finished } of statuses)
      expect(await finished).toMatchObject({
        code: 4,
        stderr: expect.stringContaining("undone or replaced"),
      });
    await expectStatus({ phase: "Healthy" });
  });

  test.concurrent("--as and --token choose the user, with or without the gateway", async () => {
    const { namespace, run, ok } = await deployed();
    const kubectl = (line: string) => namespace.kubectl(line.split(" "));
    await kubectl(
      "create role steer --verb=get,patch --resource=rollouts.argoproj.io,rollouts.argoproj.io/status",
    );
    await kubectl("create rolebinding steer --role=steer --group=ops");
    const ops = "--as=ann --as-group=staff --as-group=ops --as-uid=7";
    await eventually(() => kubectl(`auth can-i patch rollouts.argoproj.io ${ops}`));
    const token = `--token ${(await kubectl("create token default")).trim()}`;

    for (const path of ["-v=0", withoutGateway()]) {
      expect(await ok(`${ops} abort web ${path}`)).toContain("unchanged");
      for (const [flags, refusal] of [
        ["--as=ann", /"ann" (may not|cannot) /],
        [token, /:default" (may not|cannot) /],
        [`${token} ${ops}`, /(may not|cannot) impersonate/],
      ])
        expect(await run(`abort web ${flags} ${path}`)).toMatchObject({
          code: 1,
          stderr: expect.stringMatching(refusal),
        });
    }
  });

  test.concurrent("behind an authenticating proxy, the verbs use the Kubernetes API", async () => {
    const { namespace, ok } = await deployed();
    const { cluster } = JSON.parse(readFileSync(shared.env.KUBECONFIG, "utf8")).clusters[0];
    const ca = readFileSync(shared.env.SLIPWAY_CA_FILE);
    const proxy = await serveAuthenticatingProxy(cluster.server, ca);
    const flags = `--server ${proxy} --token of-the-proxy --address ${shared.env.SLIPWAY_ADDRESS} --ca-file ${shared.env.SLIPWAY_CA_FILE}`;
    expect(await namespace.slipway(...`set image web app=web:2 ${flags}`.split(" "))).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^warning: .*does not accept this token.*using the Kubernetes API/),
    });
    await ok(`status web ${flags}`);
    expect(await activeImages(namespace)).toEqual(["web:2", "web:2"]);
  });

  test.concurrent("an error is one line that never holds the token", async () => {
    const { run } = await deployed();
    const { url } = await serveHttp((_request, response) => response.end());
    for (const [line, message] of [
      ["get rollout absent", 'there is no Rollout "absent"'],
      ["abort Web", "not a valid name"],
      ["promote rollout", "give the name"],
      ["promote web --full --skip-current-step", "cannot be used with"],
      ["abort web --revision 0", "Give a revision's number"],
      ["set image web db=web:2", 'there is no container "db"'],
      ["undo web", "no earlier revision"],
      ["status web --timeout soon", "Give a duration"],
      ["list --token hunter2", "does not accept this token"],
      ["list --token hunter2é", "characters that no token can have"],
      ["list --ca-file absent.pem", "cannot read the CA file"],
      [`pause web --address ${new URL(url).host}`, "calling 127.0.0.1"],
    ]) {
      const finished = await run(line);
      expect(finished).toEqual(failure(message));
      expect(finished.stderr).not.toContain("hunter2");
    }
  });
});
