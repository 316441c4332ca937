// etcd, the API server, the controllers and the scheduler, on their usual ports. They need a network namespace.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { join } from "node:path";
import { generate } from "selfsigned";
import type { Processes } from "./processes.ts";

export const API_IP = "10.244.0.1";
export const SERVICES = "10.96.0.0/16";
export const API_SERVICE_IP = "10.96.0.1";

export type Credentials = Awaited<ReturnType<typeof newCredentials>>;

export async function newCredentials() {
  const { cert, private: key } = await generate([{ name: "commonName", value: "node" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 3600_000),
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: [API_IP, API_SERVICE_IP].map((ip) => ({ type: 7, ip })) },
    ],
  });
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    ca: { cert, key },
    signingKey: privateKey.export({ type: "sec1", format: "pem" }).toString(),
    token: randomBytes(24).toString("hex"),
  };
}

export function kubeconfigFor({ ca, token }: Credentials, server = `https://${API_IP}:6443`) {
  const authority = Buffer.from(ca.cert).toString("base64");
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "node", cluster: { server, "certificate-authority-data": authority } }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "node", context: { cluster: "node", user: "admin" } }],
    "current-context": "node",
  };
}

/** Gives the path of the administrator's kubeconfig, once the API server is ready. */
export async function startControlPlane(
  { dir, run, file, start, until }: Processes,
  credentials: Credentials,
) {
  const [cert, key] = [file("tls.crt", credentials.ca.cert), file("tls.key", credentials.ca.key)];
  const signingKey = file("accounts.key", credentials.signingKey);
  const kubeconfig = file("kubeconfig", kubeconfigFor(credentials));

  start("etcd", { "data-dir": join(dir, "etcd"), "unsafe-no-fsync": true });
  start("kube-apiserver", {
    "etcd-servers": "http://127.0.0.1:2379",
    "advertise-address": API_IP,
    "service-cluster-ip-range": SERVICES,
    "tls-cert-file": cert,
    "tls-private-key-file": key,
    "client-ca-file": cert,
    "token-auth-file": file("tokens.csv", `${credentials.token},admin,admin,system:masters\n`),
    "authorization-mode": "RBAC",
    "allow-privileged": true,
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": signingKey,
    "service-account-signing-key-file": signingKey,
    "kubelet-preferred-address-types": "InternalIP",
  });
  await until(() => run("kubectl", `--kubeconfig=${kubeconfig}`, "get", "--raw=/readyz"));

  const alone = { kubeconfig, "leader-elect": false, "secure-port": 0 };
  start("kube-controller-manager", {
    ...alone,
    "root-ca-file": cert,
    "kube-api-qps": 200,
    "kube-api-burst": 300,
  });
  start("kube-scheduler", alone);
  return kubeconfig;
}
