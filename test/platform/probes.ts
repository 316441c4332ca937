import { mkdtempSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Pod } from "@slipway/resources";
import type { Namespace, TestSandbox } from "../support/index.ts";

export const scratchDir = (prefix: string) =>
  realpathSync(mkdtempSync(join(process.env.TEST_SCRATCH!, prefix)));

/** Asks the system, not the sandbox's own records. Each process of a sandbox works in its directory. */
export function processesIn(dir: string): string[] {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readlinkSync(`/proc/${pid}/cwd`).startsWith(dir);
    } catch {
      return false;
    }
  });
}

export async function query(sandbox: TestSandbox, promql: string): Promise<number> {
  const response = await fetch(
    `${sandbox.env.PROMETHEUS_URL}/api/v1/query?query=${encodeURIComponent(promql)}`,
  );
  return Number((await response.json()).data.result[0]?.value[1]);
}

export const containers = [{ name: "app", image: "app:1" }];

export const createPod = (namespace: Namespace, name: string, annotations = {}) =>
  namespace.create(Pod, { metadata: { name, labels: { app: "web" }, annotations }, spec: { containers } });

export const expectReadiness = (namespace: Namespace, name: string, ready: boolean) =>
  namespace.expectToReach(Pod, name, { status: { phase: "Running", containerStatuses: [{ ready }] } });
