import { delimiter } from "node:path";
import { pipelineVariables } from "../pipeline/addresses.ts";
import { shellWord } from "../shell-word.ts";
import type { Layout } from "./layout.ts";
import { address, type Plan } from "./plan.ts";

export type SandboxEnv = Readonly<
  Record<
    | "KUBECONFIG"
    | "PATH"
    | "SLIPWAY_ADDRESS"
    | "SLIPWAY_TOKEN"
    | "SLIPWAY_CA_FILE"
    | "NATS_URL"
    | "PROMETHEUS_URL"
    | "AUDIT_LOG",
    string
  > &
    Partial<ReturnType<typeof pipelineVariables>>
>;

/** The environment of a shell whose PATH was `path`, after it has sourced the `env` file. */
export function envOf(layout: Layout, plan: Plan, path: string): SandboxEnv {
  return { ...settingsOf(layout, plan), PATH: `${layout.bin}${delimiter}${path}` };
}

export function envFile(layout: Layout, plan: Plan): string {
  const lines = Object.entries(settingsOf(layout, plan)).map(
    ([name, value]) => `${name}=${shellWord(value)}`,
  );
  return [...lines, `PATH=${shellWord(layout.bin)}${delimiter}"$PATH"`]
    .map((line) => `export ${line}\n`)
    .join("");
}

/** A script that runs this command with the script's arguments. A checkout has no `slipway` on PATH otherwise. */
export function launcher(command: readonly string[]): string {
  return `#!/bin/sh\nexec ${command.map(shellWord).join(" ")} "$@"\n`;
}

function settingsOf(layout: Layout, plan: Plan): Omit<SandboxEnv, "PATH"> {
  const { ports, nats, replicas, addresses, adminToken } = plan;
  // A single address, because not every client accepts a list.
  const gateway = replicas.find(({ service }) => service === "gateway");
  return {
    KUBECONFIG: layout.kubeconfig("admin"),
    SLIPWAY_ADDRESS: gateway ? address(gateway.ports.grpc) : addresses.gateway,
    SLIPWAY_TOKEN: adminToken,
    SLIPWAY_CA_FILE: layout.certificate,
    NATS_URL: nats.map((server) => `nats://${address(server.ports.client)}`).join(),
    PROMETHEUS_URL: `http://${address(ports.prometheus.http)}`,
    AUDIT_LOG: layout.auditLog,
    ...(plan.pipeline && pipelineVariables(plan.pipeline)),
  };
}
