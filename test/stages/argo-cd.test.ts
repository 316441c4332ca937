import { randomBytes } from "node:crypto";
import { afterAll, beforeAll } from "@jest/globals";
import { ArgoCdStandIn } from "@slipway/sandbox/servers/argo-cd";
import { type GitServer, startGitServer } from "@slipway/sandbox/servers/git";
import { testStagesBeside } from "../support/argo-cd-cases.ts";
import { argoCdUser } from "../support/argo-cd.ts";
import { describeWithSandbox, Namespace, shared } from "../support/index.ts";

describeWithSandbox("Stages beside the stand-in for Argo CD", () => {
  const ns = new Namespace(shared, "stand-in");
  let git: GitServer;
  let standIn: ArgoCdStandIn;

  beforeAll(async () => {
    await shared.kubectl(["create", "namespace", ns.name]);
    git = await startGitServer();
    standIn = new ArgoCdStandIn(shared.client);
  });
  afterAll(async () => {
    await standIn.close();
    await git.close();
  });

  testStagesBeside(
    argoCdUser(ns, async (files) => {
      const repository = await git.createRepository(randomBytes(4).toString("hex"), files);
      standIn.addRepository(repository);
      return repository;
    }),
  );
});
