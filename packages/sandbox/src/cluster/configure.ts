import { generateKeyPairSync, randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SERVICE_NAMES } from "@slipway/resources";
import { generate } from "selfsigned";
import { ARGO_CD_USER } from "../pipeline/addresses.ts";
import { envFile, launcher } from "./env.ts";
import { writePrivate } from "./files.ts";
import type { Layout } from "./layout.ts";
import { natsConfig } from "./nats.ts";
import { address, HOST, type Plan } from "./plan.ts";
import { apiServerUrl, thisSlipway } from "./processes.ts";

export const CREDENTIAL_LIFETIME_SECONDS = 365 * 24 * 3600;

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", verbs: ["create", "update", "patch", "delete", "deletecollection"] }],
};

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

/** Every server presents this one certificate, which is self-signed and also signs users' certificates. */
export async function makeCertificate(): Promise<Certificate> {
  const { cert, private: key } = await generate([{ name: "commonName", value: "slipway-sandbox" }], {
    keyType: "ec",
    curve: "P-256",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 3600_000),
    notAfterDate: new Date(Date.now() + CREDENTIAL_LIFETIME_SECONDS * 1000),
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", digitalSignature: true, keyCertSign: true, critical: true },
      { name: "extKeyUsage", serverAuth: true, clientAuth: true },
      {
        name: "subjectAltName",
        altNames: [
          { type: 2, value: "localhost" },
          { type: 7, ip: HOST },
        ],
      },
    ],
  });
  return { cert, key };
}

export function makeToken(): string {
  return randomBytes(24).toString("hex");
}

/** Writes every file that the processes need before the API server starts. */
export function configure(layout: Layout, plan: Plan, { cert, key }: Certificate): void {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writePrivate(layout.plan, plan);
  writePrivate(layout.certificate, `${cert.trimEnd()}\n`);
  writePrivate(layout.tlsKey, key);
  writePrivate(layout.signingKey, privateKey.export({ type: "sec1", format: "pem" }).toString());

  // A user for each writer, so that the audit log tells them apart.
  const tokens = Object.entries({
    admin: plan.adminToken,
    "sandbox-installer": makeToken(),
    "kube-controller-manager": makeToken(),
    "simulated-node": makeToken(),
    ...(plan.pipeline && { [ARGO_CD_USER]: makeToken() }),
  });
  const tokenLines = tokens.map(([user, token]) => `${token},${user},${user},system:masters\n`);
  writePrivate(layout.config("tokens.csv"), tokenLines.join(""));
  for (const [user, token] of tokens) writeKubeconfig(layout, plan, user, token);

  writePrivate(layout.config("audit-policy.json"), AUDIT_POLICY);
  writePrivate(layout.config("nats.conf"), natsConfig(plan));
  writePrivate(layout.config("prometheus.json"), prometheusConfig(plan));

  mkdirSync(layout.bin);
  for (const name of ["kubectl", "helm", "kustomize"] as const)
    symlinkSync(plan.tools[name], join(layout.bin, name));
  writeFileSync(join(layout.bin, "slipway"), launcher(thisSlipway()), { mode: 0o700 });
  writePrivate(layout.env, envFile(layout, plan));
}

export function writeKubeconfig(layout: Layout, plan: Plan, user: string, token: string): void {
  const name = "slipway-sandbox";
  const ca = readFileSync(layout.certificate, "base64");
  writePrivate(layout.kubeconfig(user), {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: apiServerUrl(plan), "certificate-authority-data": ca } }],
    users: [{ name: user, user: { token } }],
    contexts: [{ name, context: { cluster: name, user } }],
    "current-context": name,
  });
}

function prometheusConfig({ ports, replicas }: Plan): object {
  const job = (name: string, interval: string, targets: readonly number[]): object => ({
    job_name: name,
    scrape_interval: interval,
    static_configs: [{ targets: targets.map(address) }],
  });
  const metricsPorts = (name: string): number[] =>
    replicas.filter(({ service }) => service === name).map(({ ports }) => ports.metrics);
  return {
    scrape_configs: [
      job("simulated-node", "1s", [ports.node.metrics]),
      ...SERVICE_NAMES.map((service) => job(service, "5s", metricsPorts(service))),
    ],
  };
}
