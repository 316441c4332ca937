// A stand-in for Argo CD 3's application controller. It reads git when it is asked to refresh or sync, and reports in the
// same separate writes. It takes plain YAML, and compares it with what it last applied, so it sees no drift to heal.
import { messageOf, sleep } from "@slipway/async";
import { isConflict, type KubeClient } from "@slipway/kube";
import { Application, revisionsIn, sourcesOf } from "@slipway/resources";
import { Destination } from "./argo-cd/destination.ts";
import { readSources, type Target } from "./argo-cd/source.ts";
import { assessment, began, type Patch, progressed, wantsRefresh } from "./argo-cd/status.ts";
import { sync } from "./argo-cd/sync.ts";
import type { GitRepository } from "./git-repository.ts";

export { APPLICATION_CRD } from "./argo-cd/crd.ts";

const POLL_MS = 200;

export class ArgoCdStandIn {
  readonly #client: KubeClient;
  readonly #repositories = new Map<string, GitRepository>();
  /** By the Application's UID: the manifests in git at its last refresh. */
  readonly #targets = new Map<string, Target>();
  readonly #destinations = new Map<string, Destination>();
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
    const { metadata } = application;
    const repository = this.#repositories.get(sourcesOf(application)[0]?.repoURL ?? "");
    if (repository === undefined) return;
    const destination = this.#destinations.get(metadata.uid) ?? new Destination(this.#client);
    this.#destinations.set(metadata.uid, destination);

    const patch = await this.#nextWrite(application, repository, destination);
    if (patch === undefined) return;
    const withPrecondition = { ...patch.metadata, resourceVersion: metadata.resourceVersion };
    await this.#client.patch(Application, metadata, { ...patch, metadata: withPrecondition });
  }

  async #nextWrite(
    application: Application,
    repository: GitRepository,
    destination: Destination,
  ): Promise<Patch | undefined> {
    const { metadata, operation, status } = application;
    if (!operation) {
      const known = wantsRefresh(application) ? undefined : this.#targets.get(metadata.uid);
      const target = known ?? (await readSources(application, repository));
      this.#targets.set(metadata.uid, target);
      return assessment(application, target, await destination.compare(target), Date.now());
    }

    const state = status?.operationState;
    if (state?.phase !== "Running" && state?.phase !== "Terminating") return began(application, Date.now());
    const target = await readSources(
      application,
      repository,
      revisionsIn(state.syncResult ?? operation.sync),
    );
    const patch = progressed(application, await sync(application, target, destination), Date.now());
    // Argo CD refreshes an Application when its operation ends.
    this.#targets.delete(metadata.uid);
    return patch;
  }
}
