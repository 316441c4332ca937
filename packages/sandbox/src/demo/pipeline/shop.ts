import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "@slipway/kube";
import { Project } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { stringify } from "yaml";
import { applyManifest } from "../../cluster/install.ts";
import { simulatedImage } from "../../pipeline/push.ts";
import { ArgoCdStandIn } from "../../servers/argo-cd.ts";
import { type GitRepository, type GitServerOptions, startGitServer } from "../../servers/git.ts";
import { startRegistry } from "../../servers/registry.ts";
import { APP, type Release } from "../manifests.ts";
import type { DemoContext } from "../sandbox.ts";
import {
  applications,
  FIRST,
  firstRollout,
  projectContents,
  projectManifest,
  type PipelineConfig,
  STAGES,
} from "./manifests.ts";

export interface Shop extends PipelineConfig {
  readonly repository: GitRepository;
  /** Pushes an image, and sends no webhook. */
  readonly publish: (release: Release) => Promise<unknown>;
}

const PROJECT_TIMEOUT_MS = 60_000;

/** Starts the servers, and applies the example with their addresses. The cluster must have an Application CRD. */
export async function openShop(
  project: string,
  { client, atEnd }: Pick<DemoContext, "client" | "atEnd">,
  gitOptions?: GitServerOptions,
): Promise<Shop> {
  const login = { username: "slipway", password: randomBytes(12).toString("hex") };
  const registry = await startRegistry({ login });
  atEnd(() => registry.close());
  const git = await startGitServer(gitOptions);
  atEnd(() => git.close());
  const argoCd = new ArgoCdStandIn(client);
  atEnd(() => argoCd.close());

  const images = registry.repository(APP);
  const repository = await git.createRepository("config");
  const config = {
    project,
    images: { repoURL: images.name, ...login },
    git: { repoURL: repository.url, username: git.username, password: git.password },
  };
  const publish = ({ version, errorRate = 0 }: Release): Promise<unknown> =>
    images.pushImage(version, simulatedImage(String(errorRate)));

  await publish(FIRST);
  const files = { "rollout.yaml": stringify(firstRollout(config)) };
  for (const stage of STAGES) await repository.commit(files, { branch: `stage/${stage}`, message: "Start" });
  argoCd.addRepository(repository);
  await install(config, client);
  return { ...config, repository, publish };
}

async function install(config: PipelineConfig, client: KubeClient): Promise<void> {
  const apply = (manifest: Manifest): Promise<void> => applyManifest(client, manifest, "slipway-demo");
  const firstSync = { sync: { syncOptions: ["CreateNamespace=true"] } };
  await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "argocd" } });
  for (const application of applications(config)) await apply({ ...application, operation: firstSync });

  await apply(projectManifest(config));
  const giveUpAt = performance.now() + PROJECT_TIMEOUT_MS;
  while (!isReady(await client.get(Project, { name: config.project }))) {
    if (performance.now() > giveUpAt) throw new Error(`the Project ${config.project} did not become ready`);
    await sleep(100);
  }
  for (const manifest of projectContents(config)) await apply(manifest);
}

function isReady(project: Project | undefined): boolean {
  return (
    project?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false
  );
}
