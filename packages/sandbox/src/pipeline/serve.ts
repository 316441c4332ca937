// The two processes of `sandbox up --pipeline` that are Slipway's own. Each runs until it is killed.
import { join } from "node:path";
import { KubeClient } from "@slipway/kube";
import { applyManifest } from "../cluster/install.ts";
import { type Layout, layoutOf } from "../cluster/layout.ts";
import { ArgoCdStandIn } from "../servers/argo-cd.ts";
import { GitRepository } from "../servers/git-repository.ts";
import { startGitServer } from "../servers/git.ts";
import { ARGO_CD_NAMESPACE, ARGO_CD_USER, pipelineVariables, readPipeline, REPOSITORY } from "./addresses.ts";

export async function serveGit(dir: string): Promise<void> {
  const layout = layoutOf(dir);
  const { ports, login } = readPipeline(layout);
  // First, so that the server is not ready without it. After a restart, this keeps the commits.
  await repositoryOf(layout).init("main");
  await startGitServer({
    ...login,
    port: ports.git.http,
    dir: layout.data("git"),
    intercept({ url }, response) {
      if (url === "/readyz") response.end();
    },
  });
}

export async function serveArgoCdStandIn(dir: string): Promise<void> {
  const layout = layoutOf(dir);
  const client = KubeClient.fromKubeconfig(layout.kubeconfig(ARGO_CD_USER));
  new ArgoCdStandIn(client).addRepository(repositoryOf(layout));
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: ARGO_CD_NAMESPACE } };
  await applyManifest(client, namespace, ARGO_CD_USER);
}

function repositoryOf(layout: Layout): GitRepository {
  const { GIT_REPO } = pipelineVariables(readPipeline(layout));
  return new GitRepository(GIT_REPO, join(layout.data("git"), `${REPOSITORY}.git`));
}
