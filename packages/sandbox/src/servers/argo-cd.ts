// A stand-in for Argo CD's application controller, which needs Redis and containers to run. It syncs when `operation`
// asks, and reports in the same separate writes. It takes one source of plain YAML, and neither prunes nor heals.
import { messageOf, sleep } from "@slipway/async";
import { isConflict, type KubeClient } from "@slipway/kube";
import { Application, Deployment, Rollout } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { applyManifest } from "../cluster/install.ts";
import { deploymentHealth, type Health, rolloutHealth } from "./argo-cd/health.ts";
import { readSource } from "./argo-cd/source.ts";
import { assessment, began, ended, type Synced, type Target, wantsRefresh } from "./argo-cd/status.ts";
import type { GitRepository } from "./git-repository.ts";

export { APPLICATION_CRD } from "./argo-cd/crd.ts";

const POLL_MS = 200;
const FIELD_MANAGER = "argocd-stand-in";

export class ArgoCdStandIn {
  readonly #client: KubeClient;
  readonly #repositories = new Map<string, GitRepository>();
  /** By the Application's UID: the manifests in git at its last refresh. */
  readonly #targets = new Map<string, Target>();
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;

  constructor(client: KubeClient) {
    this.#client = client;
    this.#running = this.#run();
  }

  /** Applications of any other repository are left alone. */
  addRepository(repository: GitRepository, url = repository.url): void {
    this.#repositories.set(url, repository);
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    const logError = (error: unknown): void => {
      if (!isConflict(error) && !signal.aborted) console.error(`the Argo CD stand-in: ${messageOf(error)}`);
    };
    while (!signal.aborted) {
      const applications = (await this.#client.list(Application).catch(logError)) ?? [];
      await Promise.all(applications.map((application) => this.#reconcile(application).catch(logError)));
      await sleep(POLL_MS, signal);
    }
  }

  async #reconcile(application: Application): Promise<void> {
    const { metadata, spec, operation, status } = application;
    const repository = this.#repositories.get(spec.source?.repoURL ?? "");
    if (repository === undefined) return;

    const known = operation || wantsRefresh(application) ? undefined : this.#targets.get(metadata.uid);
    const target = known ?? (await readSource(application, repository));
    this.#targets.set(metadata.uid, target);

    const phase = status?.operationState?.phase;
    const patch = !operation
      ? assessment(application, target, await this.#healthOf(target), Date.now())
      : phase === "Running" || phase === "Terminating"
        ? ended(application, await this.#sync(application, target), Date.now())
        : began(operation, Date.now());
    if (patch === undefined) return;
    const withPrecondition = { ...patch.metadata, resourceVersion: metadata.resourceVersion };
    await this.#client.patch(Application, metadata, { ...patch, metadata: withPrecondition });
  }

  async #sync({ spec, operation, status }: Application, target: Target): Promise<Synced> {
    if (status?.operationState?.phase === "Terminating")
      return { phase: "Failed", message: "Operation terminated" };
    if ("error" in target) return { phase: "Error", message: target.error };
    const { revision, manifests } = target;
    const namespace = {
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: spec.destination?.namespace ?? "" },
    };
    const needed = operation?.sync?.syncOptions?.includes("CreateNamespace=true") ? [namespace] : [];
    try {
      for (const manifest of [...needed, ...manifests])
        await applyManifest(this.#client, manifest, FIELD_MANAGER);
      return { phase: "Succeeded", message: "successfully synced (all tasks run)", revision };
    } catch (error) {
      return { phase: "Failed", message: messageOf(error), revision };
    }
  }

  async #healthOf(target: Target): Promise<Health[]> {
    const assess = async ({ kind, metadata }: Manifest): Promise<Health> => {
      if (kind === "Rollout") return rolloutHealth(await this.#client.get(Rollout, metadata));
      if (kind === "Deployment") return deploymentHealth(await this.#client.get(Deployment, metadata));
      return "Healthy";
    };
    return "error" in target ? ["Unknown"] : Promise.all(target.manifests.map(assess));
  }
}
