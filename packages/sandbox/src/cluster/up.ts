import { setMaxListeners } from "node:events";
import { realpathSync } from "node:fs";
import { KubeClient } from "@slipway/kube";
import { SERVICE_NAMES } from "@slipway/resources";
import { crdManifests, type Manifest } from "@slipway/install";
import { onExit } from "../on-exit.ts";
import { type Progress, secondsSince, toStderr } from "../progress.ts";
import { APPLICATION_CRD } from "../servers/argo-cd/crd.ts";
import { configureRegistry } from "../servers/registry-config.ts";
import { shellWord } from "../shell-word.ts";
import { ensureTools } from "../tools/ensure.ts";
import { claim } from "./claim.ts";
import { configure, makeCertificate, makeToken } from "./configure.ts";
import { stopAll } from "./control.ts";
import { latestByName, readCrds } from "./crds.ts";
import { installAccess, installCrds } from "./install.ts";
import { type Layout, layoutOf } from "./layout.ts";
import {
  address,
  byService,
  parseReplicas,
  type PipelinePlan,
  type Plan,
  processNames,
  SANDBOX_TOOLS,
  topologyOf,
} from "./plan.ts";
import { reservePorts } from "./ports.ts";
import { processSpecs, specsNamed, thisSlipway } from "./processes.ts";
import { launch, ProcessError, runningAs, titleOf } from "./supervise.ts";

export interface UpOptions {
  readonly dir: string;
  /** A directory of CRDs to install in place of, or beside, Slipway's. */
  readonly crds?: readonly string[];
  /** Each is `SERVICE=N`. */
  readonly replicas?: readonly string[];
  /** Also starts a registry, a git server and the Argo CD stand-in. */
  readonly pipeline?: boolean;
}

export async function upAndExplain(options: UpOptions): Promise<void> {
  await up(options, toStderr);
  const { dir, env } = layoutOf(options.dir);
  console.log("The sandbox is ready. Its control plane is real; its node and pods are simulated.");
  if (options.pipeline) console.log("Its registry and git server are real; Argo CD is played by a stand-in.");
  console.log(`  use it:   . ${shellWord(env)}`);
  console.log(`  stop it:  slipway sandbox down --dir ${shellWord(dir)}`);
}

/** Returns when every process is ready. If it fails or is interrupted, it leaves none running. */
export async function up(options: UpOptions, progress: Progress): Promise<void> {
  const layout = layoutOf(options.dir);
  const replicas = parseReplicas(options.replicas ?? []);
  const crds = latestByName([
    ...crdManifests(),
    ...(options.pipeline ? [APPLICATION_CRD] : []),
    ...(options.crds ?? []).flatMap(readCrds),
  ]);
  const [found, certificate] = await Promise.all([ensureTools(SANDBOX_TOOLS, progress), makeCertificate()]);
  // After `. env`, PATH holds a sandbox's links to the tools, which are removed when that sandbox is replaced.
  const tools = {
    ...found,
    kubectl: realpathSync(found.kubectl),
    helm: realpathSync(found.helm),
    kustomize: realpathSync(found.kustomize),
  };
  const pipeline = options.pipeline ? await preparePipeline(progress) : undefined;

  const ports = await reservePorts();
  try {
    const plan = {
      ...topologyOf(replicas, ports.first, pipeline),
      tools,
      adminToken: makeToken(),
      natsPasswords: byService(makeToken),
    };
    await allOrNothing(layout, plan, (signal) => {
      configure(layout, plan, certificate);
      progress(`Starting a sandbox in ${layout.dir}`);
      return boot(layout, plan, crds, progress, signal);
    });
  } finally {
    ports.release();
  }
}

async function preparePipeline(progress: Progress): Promise<Omit<PipelinePlan, "ports">> {
  const { "docker-registry": registryProgram } = await ensureTools(["docker-registry", "git"], progress);
  return { registryProgram, login: { username: "slipway", password: makeToken() } };
}

async function allOrNothing(
  layout: Layout,
  plan: Plan,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const unlock = claim(layout, plan);
  const working = new AbortController();
  setMaxListeners(0, working.signal);
  const abandon = (): void => {
    working.abort();
    stopAll(layout);
    unlock();
  };
  const release = onExit(abandon);
  try {
    await work(working.signal);
    unlock();
  } catch (error) {
    abandon();
    throw error;
  } finally {
    release();
  }
}

async function boot(
  layout: Layout,
  plan: Plan,
  crds: readonly Manifest[],
  progress: Progress,
  signal: AbortSignal,
): Promise<void> {
  const startedAt = performance.now();
  const specs = processSpecs(layout, plan, thisSlipway());
  const run = async (...names: string[]): Promise<void> => {
    const launches = names
      .flatMap((name) => specsNamed(name, specs))
      .map(async (spec) => {
        await launch(layout, plan, spec, signal);
        progress(`  ${titleOf(spec.name).padEnd(24)} ready after ${secondsSince(startedAt)}`);
      });
    await Promise.all(launches);
  };

  const { pipeline } = plan;
  if (pipeline)
    await configureRegistry(layout.data("registry"), address(pipeline.ports.registry.http), pipeline.login);

  const client = KubeClient.fromKubeconfig(layout.kubeconfig("sandbox-installer"));
  const bus = run("nats");
  const api = run("etcd").then(() => run("kube-apiserver"));
  const kinds = api.then(() => installCrds(client, crds, signal));
  const access = api.then(() => installAccess(client, layout, plan, signal));
  try {
    await Promise.all([
      run("prometheus", "registry", "git"),
      api.then(() => run("node")),
      // The garbage collector would take up to 40 s to notice CRDs that are installed after it starts.
      kinds.then(() => run("kube-controller-manager", "argo-cd")),
      Promise.all([bus, kinds, access]).then(() => run(...SERVICE_NAMES)),
    ]);
  } finally {
    client.disconnect();
  }

  const exited = processNames(plan).find((name) => runningAs(layout, name) === undefined);
  if (exited !== undefined) throw new ProcessError(layout, exited, "ended while the others were starting");
}
