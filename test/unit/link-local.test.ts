import { tmpdir } from "node:os";
import { describe, test } from "@jest/globals";
import { MultiplexedTransport, PooledTransport } from "@slipway/kube";
import { credentialsOf } from "../../packages/cluster/src/cluster-credentials.ts";
import { useForbiddenHosts } from "../../packages/http/src/testing/forbidden.ts";
import { measured } from "../../services/analysis/src/runs/testing/vendor.ts";
import { parseAddress } from "../../services/stages/src/clients/git/address.ts";
import { runGit } from "../../services/stages/src/clients/git/run.ts";
import { callRegistry } from "../../services/stages/src/clients/registries/http.ts";
import { serveHttp } from "../support/http.ts";

const { signal } = new AbortController();
const messageOf = (error) => error.message;
const measuring = (provider) => measured({ provider }).then(({ message }) => message, messageOf);
const redirectingTo = async (host) =>
  (await serveHttp((_request, response) => response.writeHead(307, { location: `http://${host}` }).end()))
    .url;
async function callCluster(Transport, apiMaster) {
  const secret = { metadata: { name: "remote" }, data: { token: btoa("token") } };
  const transport = new Transport(credentialsOf({ spec: { apiMaster } }, secret));
  await transport.send({ method: "GET", path: "/version", headers: {}, signal });
}

const attempts = [
  ["a Cluster's watch", (host) => callCluster(MultiplexedTransport, host).catch(messageOf)],
  ["a write to a Cluster", (host) => callCluster(PooledTransport, host).catch(messageOf)],
  ["a web metric", (host) => measuring({ web: { url: `http://${host}` } })],
  ["a web metric's redirect", async (host) => measuring({ web: { url: await redirectingTo(host) } })],
  ["Prometheus", (host) => measuring({ prometheus: { address: `http://${host}`, query: "up" } })],
  ["a gRPC provider", (address) => measuring({ plugin: { "slipway/grpc": { address, plaintext: true } } })],
  [
    "a registry's redirect",
    async (host) =>
      callRegistry(new URL(await redirectingTo(host)), { maxBytes: 1, signal }).catch(messageOf),
  ],
  [
    "git",
    (host) => {
      const remote = { address: parseAddress(`http://${host}/shop`) };
      return runGit(["ls-remote", "origin"], { gitDir: tmpdir(), remote, signal }).catch(messageOf);
    },
  ],
];

describe.each(["link-local", "loopback"])("a %s address", (kind) => {
  const expectRefused = useForbiddenHosts(kind);
  test.each(attempts)("is not reached by %s", (_name, attempt) => expectRefused(attempt));
});
