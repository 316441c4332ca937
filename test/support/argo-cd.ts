// For tests that use Argo CD or its stand-in, and for those that play it by patching Applications as it does.
import assert from "node:assert";
import { Application, KARGO, timestamp } from "@slipway/resources";
import type { Files, GitRepository } from "@slipway/sandbox/servers/git";
import { stringify } from "yaml";
import type { Namespace } from "./namespace.ts";
import { eventually } from "./wait.ts";

export const REFRESH = "argocd.argoproj.io/refresh";

/** The text of a file that holds these manifests. */
export const yamlOf = (...manifests: object[]) => manifests.map((each) => stringify(each)).join("---\n");

/** What a user of Argo CD does. */
export function argoCdUser(ns: Namespace, createRepository: (files: Files) => Promise<GitRepository>) {
  return {
    /** Where the Applications are. */
    ns,

    /** A new repository, whose branch `main` holds these files. */
    createRepository,

    /** An Application that deploys the top folder of `main` into `target`. `spec` replaces fields of its spec. */
    createApplication(
      name: string,
      repository: Pick<GitRepository, "url">,
      target: Namespace,
      { spec = {}, metadata = {} }: { spec?: object; metadata?: object } = {},
    ) {
      const source = { repoURL: repository.url, path: ".", targetRevision: "main" };
      const destination = { server: "https://kubernetes.default.svc", namespace: target.name };
      return ns.create(Application, {
        metadata: { name, ...metadata },
        spec: { project: "default", destination, ...(!("sources" in spec) && { source }), ...spec },
      });
    },

    /** Makes Argo CD look at git now, as a webhook does, and returns the Application once it has. */
    async refresh(name: string) {
      const answered = () =>
        eventually(async () => {
          const application = await ns.get(Application, name);
          assert.equal(application?.metadata.annotations?.[REFRESH], undefined);
          return application!;
        });
      // A refresh that is under way would remove this request without having seen the latest commit.
      await answered();
      await ns.patch(Application, name, { metadata: { annotations: { [REFRESH]: "normal" } } });
      return answered();
    },

    /** Asks for a sync with the Application's own options, and returns the Application once that has ended. */
    async sync(name: string, sync: object = {}) {
      const { syncOptions } = (await this.refresh(name)).spec.syncPolicy ?? {};
      await ns.patch(Application, name, {
        operation: { initiatedBy: { username: "admin" }, sync: { syncOptions, ...sync } },
        status: { operationState: null },
      });
      return eventually(async () => {
        const application = await ns.get(Application, name);
        assert(application?.status?.operationState?.finishedAt && !application.operation, "it is syncing");
        return application;
      });
    },
  };
}

/** The Application `web`, which the Stage `test` may sync. Returns the step that does. */
export async function createApplication(ns: Namespace) {
  await ns.create(Application, {
    metadata: { name: "web", annotations: { [KARGO.authorizedStage]: `${ns.name}:test` } },
    spec: {
      project: "default",
      source: { repoURL: "https://git.test/shop" },
      destination: { name: "in-cluster" },
    },
  });
  return { uses: "argocd-update", config: { apps: [{ name: "web", namespace: ns.name }] } };
}

/** Waits for a request, and ends it as a sync that succeeded a minute ago. */
export async function finishSync(ns: Namespace, status: (finishedAt: string) => object) {
  const { operation } = await ns.expectToReach(Application, "web", { operation: {} });
  const at = timestamp(Date.now() - 60_000);
  const operationState = {
    operation,
    phase: "Succeeded",
    syncResult: { revision: "a" },
    startedAt: at,
    finishedAt: at,
  };
  await ns.patch(Application, "web", {
    metadata: { annotations: { [REFRESH]: null } },
    operation: null,
    status: {
      operationState,
      sync: { status: "Synced", revision: "a" },
      health: { status: "Healthy" },
      reconciledAt: timestamp(Date.now()),
      ...status(at),
    },
  });
}
