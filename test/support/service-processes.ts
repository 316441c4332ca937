// Restarts a sandbox's services with other settings, or runs more processes beside them.
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "@jest/globals";
import { Connection } from "@slipway/api";
import { ShadowServiceService } from "@slipway/api/shadow";
import { DEFAULT_NAMESPACE } from "@slipway/resources";
import { shadowAccess } from "@slipway/install";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { readPlan } from "../../packages/sandbox/src/cluster/plan.ts";
import { processSpecs, specsNamed } from "../../packages/sandbox/src/cluster/processes.ts";
import { launch as supervise, stop } from "../../packages/sandbox/src/cluster/supervise.ts";
import { serveHttp } from "./http.ts";
import { launch, slipway } from "./process.ts";
import type { TestSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

export function specOf({ dir, settings }: TestSandbox, name: string, bundle = process.env.TEST_CLI!) {
  const layout = layoutOf(dir);
  const spec = specsNamed(name, processSpecs(layout, readPlan(layout), [process.execPath, bundle]))[0]!;
  return { ...spec, env: { ...spec.env, ...settings } };
}

/** Restarts one of the sandbox's processes with other settings. */
export function restartWith(sandbox: TestSandbox, name: string, env: object, bundle?: string) {
  const [layout, spec] = [layoutOf(sandbox.dir), specOf(sandbox, name, bundle)];
  stop(layout, [name]);
  return supervise(
    layout,
    readPlan(layout),
    { ...spec, env: { ...spec.env, ...env } },
    new AbortController().signal,
  );
}

/** One more process of a service, which the caller must end. */
export function launchExtraReplica(sandbox: TestSandbox, service: string, env: object, bundle?: string) {
  const spec = specOf(sandbox, service, bundle);
  const own = {
    SLIPWAY_IDENTITY: `${service}-extra`,
    SLIPWAY_LISTEN: "127.0.0.1:0",
    SLIPWAY_METRICS_LISTEN: "127.0.0.1:0",
    SLIPWAY_WORK_DIR: `${spec.env.SLIPWAY_WORK_DIR}-extra`,
    SLIPWAY_WEBHOOK_LISTEN: undefined,
    SLIPWAY_WEBHOOK_BASE_URL: undefined,
  };
  return launch(spec.command[0], spec.command.slice(1), { env: { ...spec.env, ...own, ...env } });
}

/** A copy of the administrator's kubeconfig, as `change` leaves it. */
export function kubeconfigOf(sandbox: TestSandbox, change: (config) => unknown) {
  const config = JSON.parse(readFileSync(sandbox.env.KUBECONFIG, "utf8"));
  change(config);
  const path = join(sandbox.dir, `${randomBytes(4).toString("hex")}.kubeconfig`);
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** For the enclosing `describe`: an `analysis` in shadow mode, with only the rights that the chart gives one. */
export function shadowOf(sandbox: TestSandbox, graceSeconds: number) {
  const account = `shadow-${randomBytes(4).toString("hex")}`;
  let [running, address, connection] = [];
  const run = (...args: string[]) =>
    slipway(["shadow", ...args], { env: { ...sandbox.env, SLIPWAY_ADDRESS: address } });

  beforeAll(async () => {
    const items = shadowAccess(DEFAULT_NAMESPACE, account);
    await sandbox.kubectl(["create", "-f-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const token = (await sandbox.kubectl(["create", "token", account, `-n${DEFAULT_NAMESPACE}`])).trim();
    const { url, server } = await serveHttp(() => {});
    await new Promise((resolve) => server.close(resolve));
    address = new URL(url).host;
    running = launchExtraReplica(sandbox, "analysis", {
      SLIPWAY_KUBECONFIG: kubeconfigOf(sandbox, ({ users }) => (users[0].user = { token })),
      SLIPWAY_LISTEN: address,
      SLIPWAY_SHADOW: "true",
      SLIPWAY_SHADOW_GRACE_SECONDS: String(graceSeconds),
    });
    const { SLIPWAY_CA_FILE: caFile, SLIPWAY_TOKEN: admin } = sandbox.env;
    connection = new Connection({ address, ca: readFileSync(caFile), token: () => admin, timeoutMs: 10_000 });
    await eventually(() => report("default"));
  });
  afterAll(async () => {
    connection?.close();
    running?.child.kill();
    await running?.finished;
  });

  const report = (namespace: string) =>
    connection.client(ShadowServiceService).listDifferences({ namespace });
  return {
    run,
    report,
    expectNoDifference: (namespace: string) =>
      eventually(async () =>
        expect(await report(namespace)).toMatchObject({ differences: [], undecided: 0 }),
      ),
    /** Its writes in the audit log, rejected ones included. Reviews are left out, since they store nothing. */
    writes: () =>
      sandbox
        .audit()
        .filter(
          ({ user, objectRef }) => user.username.endsWith(account) && !objectRef.resource.endsWith("reviews"),
        ),
  };
}
