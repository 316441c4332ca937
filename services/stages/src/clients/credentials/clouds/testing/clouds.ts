// The clouds' stand-ins under their real host names, behind an HTTPS proxy on loopback that connects to nothing else.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { generate } from "selfsigned";
import { awsStandIn, OWN_ROLE } from "./aws.ts";
import { azureStandIn, TENANT } from "./azure.ts";
import { googleStandIn } from "./google.ts";

const HOSTS = [
  "*.eu-west-1.amazonaws.com",
  "api.ecr.eu-west-1.amazonaws.com",
  "*.dkr.ecr.eu-west-1.amazonaws.com",
  "*.googleapis.com",
  "*.pkg.dev",
  "login.microsoftonline.com",
  "*.azurecr.io",
];

/** `registry` answers whatever is not a request for a token, and is told whose login the request has. */
export async function startClouds(dir, registry = (_request, _holder) => [404, ""]) {
  const podToken = `pod-token-${randomUUID()}`;
  const tokens = new Map();
  const holderOf = (token) => tokens.get(token)?.holder;
  /** A JWT in form, as ACR's tokens are. */
  function issue(username, holder) {
    const expiresAt = Date.now() + clouds.lifetimeMs;
    const token = `issued.${Buffer.from(JSON.stringify({ exp: Math.floor(expiresAt / 1000) })).toString("base64url")}.${randomUUID()}`;
    tokens.set(token, { username, holder });
    return { token, expiresAt };
  }
  const [aws, google, azure] = [awsStandIn, googleStandIn, azureStandIn].map((start) =>
    start({ podToken, issue, holderOf }),
  );

  function loginOf({ username, password }) {
    return tokens.get(password)?.username === username ? holderOf(password) : undefined;
  }

  function route(request) {
    const { host, pathname } = request.url;
    if (host.startsWith("127.0.0.1:"))
      return (pathname === "/v1/credentials" ? aws.agent : google.metadata)(request);
    if (host.startsWith("sts.")) return aws.sts(request);
    if (host.startsWith("api.ecr.")) return aws.ecr(request);
    if (host === "oauth2.googleapis.com") return google.oauth(request);
    if (host === "iamcredentials.googleapis.com") return google.iam(request);
    if (host === "login.microsoftonline.com") return azure.entra(request);
    if (pathname === "/oauth2/exchange") return azure.exchange(request);
    const [username, password] = atob(request.headers.authorization?.slice("Basic ".length) ?? "").split(":");
    return registry(request, loginOf({ username, password }));
  }

  async function answer(request, response) {
    const [{ headers, method }, body] = [request, await text(request)];
    const url = new URL(request.url, `https://${headers.host}`);
    clouds.requests.push(url.host + url.pathname);
    const [status, reply, more] = await route({
      method,
      url,
      headers,
      body,
      form: Object.fromEntries(new URLSearchParams(body)),
    });
    const isJson = typeof reply === "object" && !Buffer.isBuffer(reply);
    response.writeHead(status, { ...(isJson && { "content-type": "application/json" }), ...more });
    response.end(isJson ? JSON.stringify(reply) : reply);
  }
  const handle = (request, response) => void answer(request, response);

  const altNames = HOSTS.map((value) => ({ type: 2, value }));
  const { cert, private: key } = await generate([{ name: "commonName", value: "clouds" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 3_600_000),
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames },
    ],
  });
  const secure = createTlsServer({ cert, key }, handle);
  const tunnels = [];
  const server = createServer(handle).on("connect", (_request, socket) => {
    tunnels.push(socket.on("error", () => {}));
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${server.address().port}`;

  const [tokenFile, caFile] = [join(dir, "pod-token"), join(dir, "clouds.crt")];
  writeFileSync(tokenFile, podToken);
  writeFileSync(caFile, cert);
  const clouds = {
    aws,
    google,
    azure,
    loginOf,
    cert,
    caFile,
    requests: [],
    lifetimeMs: 3_600_000,
    /** What each cloud puts in a pod's environment, with every address on loopback. */
    env: {
      HTTPS_PROXY: `http://${address}`,
      https_proxy: `http://${address}`,
      NO_PROXY: "127.0.0.1,localhost",
      no_proxy: "127.0.0.1,localhost",
      AWS_REGION: "eu-west-1",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONFIG_FILE: join(dir, "none"),
      AWS_SHARED_CREDENTIALS_FILE: join(dir, "none"),
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://${address}/v1/credentials`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: tokenFile,
      GCE_METADATA_IP: address,
      GCE_METADATA_HOST: address,
      AZURE_TENANT_ID: TENANT,
      AZURE_AUTHORITY_HOST: "https://login.microsoftonline.com/",
      AZURE_FEDERATED_TOKEN_FILE: tokenFile,
    },
    irsa: { AWS_ROLE_ARN: OWN_ROLE, AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile },
    close() {
      for (const socket of tunnels) socket.destroy();
      server.close().closeAllConnections();
    },
  };
  return clouds;
}
