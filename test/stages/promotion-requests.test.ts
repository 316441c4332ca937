// What a Promotion is asked for with, and what it leaves behind.
import { expect, test } from "@jest/globals";
import { StageServiceService } from "@slipway/api/stages";
import { apiVersionOf, Application, KARGO, Promotion, Stage, timestamp } from "@slipway/resources";
import { Status } from "nice-grpc";
import { createApplication } from "../support/argo-cd.ts";
import { connect } from "../support/grpc.ts";
import {
  createProject,
  describeWithSandbox,
  eventually,
  type Namespace,
  shared,
  succeeded,
} from "../support/index.ts";
import { createFreight, createPromotion, createStage, running } from "../support/stages.ts";
import { userWithRole } from "../support/user.ts";

describeWithSandbox("a request to promote", () => {
  test.concurrent("makes one Promotion, however often and however closely it is repeated", async () => {
    const ns = await createProject(shared);
    const api = connect(shared).client(StageServiceService);
    const [freight] = await Promise.all([
      createFreight(ns, "1"),
      createStage(ns, "test"),
      createStage(ns, "prod"),
    ]);
    const request = { project: ns.name, stage: "test", freight: "", warehouse: "", requestId: "run 7/é" };
    const promote = async (changes = {}) => (await api.promote({ ...request, ...changes })).promotion!.name;

    const names = await Promise.all(Array.from({ length: 8 }, () => promote()));
    await ns.expectToReach(Promotion, names[0]!, { spec: { freight }, status: { phase: "Succeeded" } });
    await createFreight(ns, "2");
    const others = await Promise.all(["a", "b", "c"].map((requestId) => promote({ requestId })));
    expect(new Set([...names, await promote()]).size).toBe(1);

    for (const changes of [{ freight }, { stage: "prod" }, { warehouse: "app" }])
      await expect(promote(changes)).rejects.toMatchObject({ code: Status.ALREADY_EXISTS });
    await expect(promote({ requestId: "x".repeat(257) })).rejects.toMatchObject({
      code: Status.INVALID_ARGUMENT,
    });
    expect(await succeeded(ns.slipway("stage", "promote", "test", "--request-id", "a"))).toContain(others[0]);
    expect(await ns.list(Promotion)).toHaveLength(4);
  });

  test.concurrent(
    "is finished by a repeat, if the first try got no further than reserving its name",
    async () => {
      const ns = await createProject(shared);
      const api = connect(shared).client(StageServiceService);
      const [freight] = await Promise.all([createFreight(ns, "1"), createStage(ns, "test")]);
      const request = { project: ns.name, stage: "test", freight: "", warehouse: "", requestId: "a" };
      const { name } = (await api.promote(request)).promotion!;
      await ns.delete(Promotion, name);
      await createFreight(ns, "2");
      expect((await api.promote(request)).promotion).toMatchObject({ name, freight: { name: freight } });
    },
  );

  test.concurrent("names nobody but the user who made it", async () => {
    const ns = await createProject(shared);
    await createStage(ns, "test", { direct: true }, { shard: "nobody" });
    const kubectl = await userWithRole(ns, "kargo-admin", ["create", "promotions"]);
    const me = JSON.parse(await kubectl(["auth", "whoami", "-ojson"])).status.userInfo.username;
    const draft = (name: string, annotations: object) => ({
      apiVersion: apiVersionOf(Promotion),
      kind: "Promotion",
      metadata: { name, annotations },
      spec: { stage: "test", freight: "abc", steps: [{ uses: "fail" }] },
    });
    const create = (name: string, annotations: object) =>
      kubectl(["create", "-f-"], draft(name, annotations));
    const annotate = (object: string, change: string) => kubectl(["annotate", "--overwrite", object, change]);
    const abortBy = (actor: string) => JSON.stringify({ action: "terminate", actor });

    await expect(create("forged", { [KARGO.createActor]: "ann" })).rejects.toThrow("create-actor");
    await expect(create("forged", { [KARGO.abort]: abortBy("ann") })).rejects.toThrow("your own user name");
    await create("plain", {});
    await create("signed", { [KARGO.createActor]: me });
    await create("stamped", { [KARGO.createActor]: `kubernetes:${me}` });
    await expect(annotate("promotion/plain", `${KARGO.createActor}=${me}`)).rejects.toThrow("create-actor");
    await expect(annotate("promotion/signed", `${KARGO.createActor}=ann`)).rejects.toThrow("create-actor");
    await expect(annotate("promotion/signed", `${KARGO.createActor}-`)).rejects.toThrow("create-actor");

    // What names another user already stays writable.
    const service = "--as=system:serviceaccount:slipway-system:slipway-stages";
    const theirs = draft("theirs", { [KARGO.createActor]: "ann", [KARGO.abort]: abortBy("ann") });
    await ns.kubectl([service, "create", "-f-"], JSON.stringify(theirs));
    await annotate("promotion/theirs", "note=seen");

    const forgeries = [
      abortBy("ann"),
      `{"actor":"${me}", "actor" : "ann"}`,
      '{"\\u0061ctor":"ann"}',
      abortBy(`ann "${me}`),
    ];
    for (const [object, key] of [
      ["promotion/plain", KARGO.abort],
      ["stage/test", KARGO.abort],
      ["stage/test", KARGO.reverify],
    ]) {
      for (const forged of forgeries)
        await expect(annotate(object!, `${key}=${forged}`)).rejects.toThrow("your own user name");
      for (const honest of ["terminate", `{"id": "v", "actor": "${me}"}`, abortBy(`kubernetes:${me}`)])
        await annotate(object!, `${key}=${honest}`);
    }
    await ns.patch(Stage, "test", { metadata: { labels: { edited: "by-another" } } });
  });
});

describeWithSandbox("with the test playing Argo CD, a sync that waits", () => {
  async function requested(more = {}) {
    const ns = await createProject(shared);
    await createStage(ns, "test", { direct: true }, running({ ...(await createApplication(ns)), ...more }));
    await createPromotion(ns, "p", "test", await createFreight(ns, "1"));
    const { operation } = await ns.expectToReach(Application, "web", { operation: {} });
    return { ns, operation };
  }
  const block = (ns: Namespace, operation) =>
    ns.patch(Application, "web", {
      operation,
      status: {
        operationState: {
          operation,
          phase: "Running",
          message: "Sync operation blocked by sync window",
          startedAt: timestamp(Date.now()),
        },
      },
    });
  const expectTerminating = (ns: Namespace) =>
    ns.expectToReach(Application, "web", {
      operation: {},
      status: { operationState: { phase: "Terminating" } },
    });
  const expectWithdrawn = (ns: Namespace) =>
    eventually(async () => expect((await ns.get(Application, "web"))!.operation).toBeUndefined());

  test.concurrent("for a window is terminated when its Promotion is aborted", async () => {
    const { ns, operation } = await requested();
    await block(ns, operation);
    await succeeded(ns.slipway("promotion", "abort", "p"));
    await expectTerminating(ns);
  });

  test.concurrent("to be picked up is withdrawn when its step times out", async () => {
    const { ns } = await requested({ retry: { timeout: "3s" } });
    await ns.expectToReach(Promotion, "p", { status: { phase: "Errored" } });
    await expectWithdrawn(ns);
  });

  test.concurrent("is ended from the Application alone, when its Promotion has been deleted", async () => {
    const { ns, operation } = await requested();
    await ns.delete(Promotion, "p");
    await expectWithdrawn(ns);
    await block(ns, operation);
    await expectTerminating(ns);
  });
});
