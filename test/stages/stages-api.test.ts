import { expect, test } from "@jest/globals";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { type Pipeline, type Promotion as PromotionView, StageServiceService } from "@slipway/api/stages";
import { AnalysisRun, Promotion } from "@slipway/resources";
import { Status } from "nice-grpc";
import { connect } from "../support/grpc.ts";
import { describeWithSandbox, eventually, type Namespace, shared } from "../support/index.ts";
import { createProject } from "../support/project.ts";
import {
  createFreight,
  createStage,
  expectReady,
  blockingServer,
  IMAGE,
  running,
  verifiedBy,
} from "../support/stages.ts";

const client = (token?: string) => connect(shared, token).client(StageServiceService);

/** The token of a new ServiceAccount that has one rule on Kargo's kinds, in force. */
async function account(
  ns: Namespace,
  name: string,
  rule: { verbs: string[]; resources: string[]; resourceNames?: string[] },
) {
  const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name } };
  const items = [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
    { ...rbac, kind: "Role", rules: [{ apiGroups: ["kargo.akuity.io"], ...rule }] },
    {
      ...rbac,
      kind: "RoleBinding",
      subjects: [{ kind: "ServiceAccount", name, namespace: ns.name }],
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
    },
  ];
  await ns.kubectl(["create", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const as = `system:serviceaccount:${ns.name}:${name}`;
  await eventually(() =>
    ns.kubectl(["auth", "can-i", rule.verbs[0]!, "stages.kargo.akuity.io/test", "--as", as]),
  );
  return (await ns.kubectl(["create", "token", name])).trim();
}

describeWithSandbox("the stages API", () => {
  test.concurrent("operates a pipeline, and shows it as it moves", async () => {
    const [ns, judge, gate] = await Promise.all([createProject(shared), blockingServer(), blockingServer()]);
    const [api, project] = [client(), ns.name];
    const wait = running({ uses: "http", as: "wait", config: { url: gate.url, timeout: "5m" } });
    await createStage(ns, "test", { direct: true }, await verifiedBy(ns, judge.url));
    await createStage(ns, "prod", { stages: ["test"] }, wait);
    const freight = await createFreight(ns, "1");
    const to = (stage: string) => ({ project, stage, freight: freight.slice(0, 7), warehouse: "" });

    let pipeline: Pipeline | undefined;
    const stop = new AbortController();
    const watching = (async () => {
      for await (const update of api.watchPipeline({ project }, { signal: stop.signal }))
        ({ pipeline } = update);
    })();
    const expectStages = (...stages: Record<string, unknown>[]) =>
      Promise.race([watching, eventually(() => expect(pipeline?.stages).toMatchObject(stages))]);

    await api.promote(to("test"));
    await expectStages({ name: "test", verification: { phase: "Running" } }, { name: "prod", freight: [] });
    const run = { namespace: project, name: pipeline!.stages[0]!.verification!.analysisRun };
    const runs = connect(shared).client(RunQueryServiceService);
    // The answer leaves the Stages out if their service is slow.
    await eventually(async () =>
      expect(await runs.getAnalysisRun(run)).toMatchObject({
        stages: [{ name: "test", freight: [{ name: freight }] }],
      }),
    );
    const found = await Promise.all([
      api.findStagesByAnalysisRun({ ...run, project: "" }),
      api.findStagesByWarehouse({ project, name: "app" }),
      api.findStagesByUpstreamStage({ project, name: "test" }),
      api.findStagesByApplication({ project, namespace: "argocd", name: "web" }),
    ]);
    expect(found.map(({ stages }) => stages.map(({ name }) => name))).toEqual([
      ["test"],
      ["test"],
      ["prod"],
      [],
    ]);

    await judge.asked();
    await api.abortVerification(to("test"));
    await expectReady(ns, "test", "VerificationFailed");
    await ns.expectToReach(AnalysisRun, run.name, { spec: { terminate: true } });
    await expect(api.promote(to("prod"))).rejects.toThrow("must be verified in test, or approved");

    expect(await api.approve(to("prod"))).toMatchObject({ outcome: { changed: true } });
    const { name } = (await api.promote(to("prod"))).promotion!;
    await gate.asked();
    let last: PromotionView | undefined;
    for await (const { promotion } of api.watchPromotion({ project, name })) {
      if (last === undefined) await api.abortPromotion({ project, name });
      last = promotion;
    }
    expect(last).toMatchObject({
      phase: "Aborted",
      steps: [{ alias: "wait", uses: "http", status: "Aborted" }],
    });

    await judge.answer(true);
    await api.reverify(to("test"));
    await judge.answer(true);
    await expectStages(
      { readiness: { ready: true }, verification: { actor: last!.actor } },
      { lastPromotion: { name } },
    );
    expect((await api.getPipeline({ project })).pipeline?.freight).toMatchObject([
      {
        artifacts: [{ repository: IMAGE, version: "1" }],
        currentlyIn: ["test"],
        verifiedIn: ["test"],
        approvedFor: ["prod"],
      },
    ]);
    await expect(api.getPipeline({ project: "no-such" })).rejects.toMatchObject({ code: Status.NOT_FOUND });
    stop.abort();
    await expect(watching).rejects.toMatchObject({ name: "AbortError" });
  });

  test.concurrent("lets each caller do only what the cluster's RBAC allows", async () => {
    const [ns, elsewhere] = await Promise.all([createProject(shared), shared.namespace()]);
    const project = ns.name;
    const [viewer, editor, promoter, neighbour, freight] = await Promise.all([
      account(ns, "viewer", { verbs: ["get", "list", "watch"], resources: ["*"] }),
      account(ns, "editor", { verbs: ["patch", "create"], resources: ["*"] }),
      account(ns, "promoter", { verbs: ["promote"], resources: ["stages"], resourceNames: ["test"] }),
      account(elsewhere, "neighbour", { verbs: ["*"], resources: ["*"] }),
      createFreight(ns, "1"),
      createStage(ns, "test"),
      createStage(ns, "prod"),
    ]);
    const asked = { project, stage: "test", freight, warehouse: "" };
    const { name } = (await client(promoter).promote(asked)).promotion!;
    const { promotion } = await client(viewer).getPromotion({ project, name });
    expect(promotion?.actor).toBe(`system:serviceaccount:${project}:promoter`);
    await ns.expectToReach(Promotion, name, { status: { phase: "Succeeded" } });

    /** The methods that let this caller in, whatever they then answer. */
    async function allowedTo(token: string, changes: object = {}) {
      const [api, request] = [
        client(token),
        {
          ...asked,
          warehouse: "app",
          name,
          namespace: project,
          kind: "Promotion",
          freeze: { namespace: project },
          choices: [],
          alias: "",
          limit: 0,
          ...changes,
        },
      ];
      const outcomes = Object.entries(StageServiceService).map(async ([method, { responseStream }]) => {
        const stop = new AbortController();
        const call = api[method](request, { signal: stop.signal });
        const answer = await (responseStream ? call[Symbol.asyncIterator]().next() : call).catch(
          (error) => error,
        );
        stop.abort();
        // As from a request that the client cannot encode, which would pass for one that was let in.
        expect([method, answer.code]).not.toEqual([method, Status.INTERNAL]);
        return [Status.PERMISSION_DENIED, Status.UNAUTHENTICATED].includes(answer.code) ? [] : [method];
      });
      return (await Promise.all(outcomes)).flat();
    }
    const reading = Object.keys(StageServiceService).filter((method) =>
      /^(get|watch|list|find)/.test(method),
    );
    // No Stage is downstream, so there is none on which the viewer lacks `promote`.
    expect(await allowedTo(viewer)).toEqual(
      Object.keys(StageServiceService).filter((method) => [...reading, "promoteDownstream"].includes(method)),
    );
    expect(await allowedTo(editor)).toEqual(["abortVerification", "reverify", "refresh"]);
    expect(await allowedTo(promoter)).toEqual(["watchRelease", "promote", "promoteDownstream", "dryRun"]);
    expect(await allowedTo(promoter, { stage: "prod" })).toEqual([]);
    expect(await allowedTo(neighbour)).toEqual([]);
    expect(await allowedTo("not-a-token")).toEqual([]);

    const denied = { code: Status.PERMISSION_DENIED };
    await expect(client(viewer).findStagesByWarehouse({ project: "", name: "app" })).rejects.toMatchObject(
      denied,
    );
    const runs = connect(shared, viewer).client(RunQueryServiceService);
    await expect(runs.getAnalysisRun({ namespace: project, name: "any" })).rejects.toMatchObject(denied);
  });
});
