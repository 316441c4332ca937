import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll } from "@jest/globals";
import { Application, ConfigMap, Secret } from "@slipway/resources";
import { type Files, type GitRepository, type GitServer, startGitServer } from "@slipway/sandbox/servers/git";
import { stringify } from "yaml";
import { eventually, Namespace, type TestSandbox } from "../../support/index.ts";
import { type Peer, peerPath, scratchFolder, startPeer } from "./peers.ts";

/** For `describeWithPeers`. */
export const ARGO_CD = ["PEER_ARGO_CD", "PEER_ARGO_CD_SOURCE"] as const;

const REFRESH = "argocd.argoproj.io/refresh";
const [REDIS_PORT, REPO_SERVER_PORT] = ["16379", "18081"];

/** The text of a file that holds these manifests. */
export const yamlOf = (...manifests: object[]) => manifests.map((each) => stringify(each)).join("---\n");

/**
 * Runs Redis, Argo CD's repo server and its application controller for the enclosing `describe`, with a git host that
 * anybody may read and push to. `settings` are keys of `argocd-cm`.
 */
export function runArgoCd(sandbox: TestSandbox, settings: Record<string, string> = {}) {
  const ns = new Namespace(sandbox, "argocd");
  const peers: Peer[] = [];
  let git: GitServer;

  async function start(ready: RegExp, ...command: Parameters<typeof startPeer>) {
    const peer = startPeer(...command);
    peers.push(peer);
    await eventually(() => assert.match(peer.log(), ready));
  }

  function startPart(part: string, ready: RegExp, args: string[]) {
    const folder = scratchFolder(part);
    return start(ready, peerPath("PEER_ARGO_CD"), [...args, "--redis", `127.0.0.1:${REDIS_PORT}`], {
      ...sandbox.env,
      ARGOCD_BINARY_NAME: part,
      ARGOCD_FAKE_IN_CLUSTER: "true",
      ARGOCD_GPG_ENABLED: "false",
      ARGOCD_TLS_DATA_PATH: folder,
      ARGOCD_SSH_DATA_PATH: folder,
      ARGOCD_PLUGINSOCKFILEPATH: folder,
      ARGOCD_ASK_PASS_SOCK: join(folder, "ask"),
      HOSTNAME: "controller-0",
      HOME: folder,
      TMPDIR: folder,
      // The repo server runs a script from this folder for each commit.
      PATH: `${sandbox.env.PATH}:${peerPath("PEER_ARGO_CD_SOURCE", "hack")}`,
    });
  }

  beforeAll(async () => {
    git = await startGitServer({ anonymous: true });
    await install(ns, settings);
    await start(/Ready to accept/, "redis-server", ["--port", REDIS_PORT, "--save", ""]);
    await startPart("argocd-repo-server", /is listening on/, [
      "--port",
      REPO_SERVER_PORT,
      "--disable-tls",
      "--client-ca-path=",
    ]);
    await startPart("argocd-application-controller", /Starting configmap\/secret informers/, [
      `--namespace=${ns.name}`,
      `--repo-server=127.0.0.1:${REPO_SERVER_PORT}`,
      "--repo-server-plaintext",
    ]);
  });
  afterAll(async () => {
    const ended = peers.find((peer) => !peer.isRunning());
    await Promise.all(peers.map((peer) => peer.stop()));
    await git?.close();
    assert(!ended, `A part of Argo CD ended: ${ended?.log().slice(-2000)}`);
  });

  return {
    /** Where the Applications are. */
    ns,

    /** A new repository, whose branch `main` holds these files. */
    createRepository: (files: Files) => git.createRepository(randomBytes(4).toString("hex"), files),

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
      await ns.patch(Application, name, { metadata: { annotations: { [REFRESH]: "normal" } } });
      return eventually(async () => {
        const application = await ns.get(Application, name);
        assert.equal(application?.metadata.annotations?.[REFRESH], undefined);
        return application!;
      });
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

async function install(ns: Namespace, settings: Record<string, string>) {
  const crds = ["application", "appproject"].map(
    (kind) => `--filename=${peerPath("PEER_ARGO_CD_SOURCE", `manifests/crds/${kind}-crd.yaml`)}`,
  );
  await ns.sandbox.kubectl(["apply", "--server-side", "--force-conflicts", ...crds]);
  await ns.sandbox.kubectl(["wait", "--for=condition=Established", ...crds]);
  await ns.sandbox.kubectl(["create", "namespace", ns.name]);

  const labels = { "app.kubernetes.io/part-of": "argocd" };
  await ns.create(ConfigMap, { metadata: { name: "argocd-cm", labels }, data: settings });
  await ns.create(Secret, {
    metadata: { name: "argocd-secret", labels },
    stringData: { "server.secretkey": randomBytes(16).toString("hex") },
  });
  const project = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "AppProject",
    metadata: { name: "default" },
    spec: {
      sourceRepos: ["*"],
      destinations: [{ server: "*", namespace: "*" }],
      clusterResourceWhitelist: [{ group: "*", kind: "*" }],
    },
  };
  await ns.kubectl(["create", "--filename=-"], yamlOf(project));
}
