import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll } from "@jest/globals";
import { ConfigMap, Secret } from "@slipway/resources";
import { type GitServer, startGitServer } from "@slipway/sandbox/servers/git";
import { argoCdUser, yamlOf } from "../../support/argo-cd.ts";
import { eventually, Namespace, type TestSandbox } from "../../support/index.ts";
import { type Peer, peerPath, scratchFolder, startPeer } from "./peers.ts";

/** For `describeWithPeers`. */
export const ARGO_CD = ["PEER_ARGO_CD", "PEER_ARGO_CD_SOURCE"] as const;

const [REDIS_PORT, REPO_SERVER_PORT] = ["16379", "18081"];

export { yamlOf };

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

  return argoCdUser(ns, (files) => git.createRepository(randomBytes(4).toString("hex"), files));
}

async function install(ns: Namespace, settings: Record<string, string>) {
  const crds = ["application", "appproject"].map(
    (kind) => `--filename=${peerPath("PEER_ARGO_CD_SOURCE", `manifests/crds/${kind}-crd.yaml`)}`,
  );
  await ns.sandbox.kubectl(["apply", "--server-side", "--force-conflicts", ...crds]);
  await eventually(() => ns.kubectl(["get", "applications,appprojects"]));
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
