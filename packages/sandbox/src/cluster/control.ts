import { existsSync } from "node:fs";
import { readJson } from "./files.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { type Plan, processNames, readPlan } from "./plan.ts";
import type { ProcessSpec } from "./process-spec.ts";
import { processSpecs, specsNamed, thisSlipway } from "./processes.ts";
import { launch, runningAs, stop } from "./supervise.ts";

/** Stopping a stopped sandbox is not an error. */
export function down(dir: string): void {
  const layout = layoutOf(dir);
  if (!existsSync(layout.marker)) throw new Error(`there is no sandbox in ${layout.dir}`);
  stopAll(layout);
}

/** Uses SIGKILL, because a stopped sandbox's data is never reused, and the API server would wait for its watches. */
export function stopAll(layout: Layout): void {
  stop(layout, runningProcesses(layout));
}

export function runningProcesses(layout: Layout): string[] {
  const plan = readJson<Plan>(layout.plan);
  return plan === undefined ? [] : processNames(plan).filter((name) => runningAs(layout, name));
}

export async function kill(dir: string, name: string): Promise<void> {
  const layout = layoutOf(dir);
  stop(layout, namesOf(chosen(layout, readPlan(layout), name)));
  if (name === "node" && runningAs(layout, "kube-apiserver") && runningAs(layout, "etcd"))
    await withdrawNodeApis(layout);
}

/** A killed node cannot do it itself. The imports are late, to keep every other kill quick. */
async function withdrawNodeApis(layout: Layout): Promise<void> {
  const [{ KubeClient }, { unregisterMetrics }] = await Promise.all([
    import("@slipway/kube"),
    import("../node/aggregation.ts"),
  ]);
  const client = KubeClient.fromKubeconfig(layout.kubeconfig("sandbox-installer"));
  await unregisterMetrics(client).finally(() => client.disconnect());
}

export async function start(dir: string, name: string): Promise<void> {
  const layout = layoutOf(dir);
  const plan = readPlan(layout);
  const specs = chosen(layout, plan, name);
  stop(layout, namesOf(specs));

  const waiting = new AbortController();
  try {
    await Promise.all(specs.map((spec) => launch(layout, plan, spec, waiting.signal)));
  } finally {
    waiting.abort();
  }
}

function chosen(layout: Layout, plan: Plan, name: string): ProcessSpec[] {
  const specs = specsNamed(name, processSpecs(layout, plan, thisSlipway()));
  if (specs.length > 0) return specs;
  throw new Error(`this sandbox has no process "${name}"; it has ${processNames(plan).join(", ")}`);
}

function namesOf(specs: readonly ProcessSpec[]): string[] {
  return specs.map(({ name }) => name);
}
