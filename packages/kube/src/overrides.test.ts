import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { credentialsIn } from "./credentials.ts";
import { overriddenKubeconfig } from "./overrides.ts";

const dir = mkdtempSync(join(tmpdir(), "overrides-"));
afterAll(() => rmSync(dir, { recursive: true }));
const [KUBECONFIG, pem] = [join(dir, "config"), join(dir, "pem")];
writeFileSync(pem, "given");
const stored = btoa("stored");
writeFileSync(
  KUBECONFIG,
  JSON.stringify({
    "current-context": "a",
    contexts: [{ name: "a", context: { cluster: "a", user: "admin" } }],
    clusters: ["a", "b"].map((name) => ({
      name,
      cluster: { server: `https://${name}`, "certificate-authority-data": stored },
    })),
    users: [
      { name: "admin", user: { "client-certificate-data": stored, "client-key-data": stored } },
      {
        name: "proxy",
        user: { token: "t", as: "ann", "as-groups": ["x", "y"], "as-user-extra": { "a/b": ["c"] } },
      },
    ],
  }),
);

async function accessWith(overrides, env = { KUBECONFIG }) {
  const credentials = credentialsIn(overriddenKubeconfig(overrides, env));
  const { headers, tls } = await credentials.access();
  return {
    server: credentials.server.origin,
    ...headers,
    ...tls,
    ca: tls.ca?.toString(),
    cert: tls.cert?.toString(),
  };
}

test.each([
  [{}, { server: "https://a", ca: "stored", cert: "stored", rejectUnauthorized: true }],
  [{ clusterName: "b" }, { server: "https://b" }],
  [
    { server: "c:6443", tlsServerName: "d" },
    { server: "https://c:6443", servername: "d", rejectUnauthorized: true },
  ],
  [{ server: "http://127.0.0.1:8001" }, { server: "http://127.0.0.1:8001" }],
  [
    { certificateAuthority: pem, clientCertificate: pem, clientKey: pem },
    { ca: "given", cert: "given" },
  ],
  [{ insecureSkipTlsVerify: true }, { rejectUnauthorized: false }],
  [{ token: "weak" }, { Authorization: "Bearer weak", cert: undefined }],
  [
    { user: "proxy" },
    { "Impersonate-User": "ann", "Impersonate-Group": ["x", "y"], "Impersonate-Extra-a%2Fb": ["c"] },
  ],
  [
    { impersonation: { username: "bob", uid: "7" } },
    { "Impersonate-User": "bob", "Impersonate-Uid": "7", cert: "stored" },
  ],
])("%j", async (overrides, expected) => {
  expect(await accessWith(overrides)).toMatchObject(expected);
});

test("a server and a token need no kubeconfig", async () => {
  expect(await accessWith({ server: "c", token: "t" }, { KUBECONFIG: join(dir, "absent") })).toMatchObject({
    server: "https://c",
    Authorization: "Bearer t",
  });
});

test.each([
  [{ user: "absent" }, 'no user "absent"'],
  [{ clusterName: "absent" }, 'no cluster "absent"'],
  [{ token: "t", clientCertificate: pem, clientKey: pem }, "either"],
  [{ clientKey: pem }, "together"],
])("%j is refused", async (overrides, message) => {
  await expect(accessWith(overrides)).rejects.toThrow(message);
});
