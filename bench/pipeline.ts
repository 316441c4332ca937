// Freight through three chained Stages that each clone, edit, commit and push. With a peer, Kargo does the same.
import { resolve } from "node:path";
import { Freight, Project } from "@slipway/resources";
import { type GitServer, startGitServer } from "@slipway/sandbox/servers/git";
import { Follower } from "./follower.ts";
import { Kargo, kargoCrds } from "./peers/kargo.ts";
import { PipelineProject } from "./pipeline-project.ts";
import { type BenchSandbox, type Figures, inSandbox, type Options } from "./sandbox.ts";
import { inRounds, median, ratios, timed } from "./statistics.ts";
import { cpuSecondsWithChildren, usageOf, withChildren } from "./usage.ts";
import { namesOf } from "./workloads.ts";

const SAMPLES_ALONE = 5;
const PROJECTS_AT_ONCE = 10;
const UNUSED_SERVICES = ["analysis=0", "traffic=0", "ibu=0"];

/** By default Kargo sends 50 requests a second, and reconciles 4 objects of a kind at once. Slipway has no such limits. */
const KARGO_ENV = { KUBE_API_QPS: "5000", KUBE_API_BURST: "10000" };
const KARGO_SETTINGS = ["controller.reconcilers.maxConcurrentReconciles=16"];

/** A controller in a sandbox of its own. */
interface Side {
  readonly sandbox: BenchSandbox;
  readonly pids: readonly number[];
}

export async function pipeline(options: Options): Promise<Figures> {
  const { peer, peerSource } = options;
  if (peer !== undefined && peerSource === undefined)
    throw new Error("--peer needs --peer-source, a checkout of the same version of Kargo");
  const git = await startGitServer({ anonymous: true });
  try {
    const figures = await withSlipway(options, (slipway) => {
      if (peer === undefined || peerSource === undefined)
        return inRounds((number) => round(slipway, git, `slipway-${number}`));
      return withKargo(peer, resolve(peerSource), (kargo) =>
        inRounds(async (number) => ({
          ...(await round(slipway, git, `slipway-${number}`)),
          ...asPeers(await round(kargo, git, `peer-${number}`)),
        })),
      );
    });
    return {
      ...figures,
      ...ratios(figures, {
        peerOneProjectRatio: ["oneProjectMs", "peerOneProjectMs"],
        peerTenProjectsRatio: ["tenProjectsMs", "peerTenProjectsMs"],
        peerCpuRatio: ["ownCpuSeconds", "peerCpuSeconds"],
        peerCpuWithGitRatio: ["cpuWithGitSeconds", "peerCpuWithGitSeconds"],
        peerMemoryRatio: ["ownMiB", "peerMiB"],
      }),
    };
  } finally {
    await git.close();
  }
}

function withSlipway(options: Options, work: (side: Side) => Promise<Figures>): Promise<Figures> {
  return inSandbox(
    UNUSED_SERVICES,
    (sandbox) => work({ sandbox, pids: ["stages", "gateway", "nats"].map((name) => sandbox.pidOf(name)) }),
    options,
  );
}

function withKargo(
  program: string,
  source: string,
  work: (side: Side) => Promise<Figures>,
): Promise<Figures> {
  return inSandbox(
    [...UNUSED_SERVICES, "stages=0", "gateway=0"],
    async (sandbox) => {
      const kargo = new Kargo({ dir: sandbox.dir, program, source, env: KARGO_ENV });
      try {
        await kargo.install(...KARGO_SETTINGS);
        return await work({ sandbox, pids: kargo.pids });
      } finally {
        await kargo.stop();
      }
    },
    { crds: kargoCrds(source) },
  );
}

/** Its Projects and repositories are new, so nothing that an earlier round has fetched is of use. */
async function round({ sandbox, pids }: Side, git: GitServer, stem: string): Promise<Figures> {
  const { client } = sandbox;
  const ports = {
    client,
    git,
    projects: new Follower(client, Project),
    freight: new Follower(client, Freight),
  };
  try {
    const [alone, together] = await Promise.all([
      PipelineProject.create(`${stem}-alone`, ports),
      Promise.all(namesOf(PROJECTS_AT_ONCE, stem).map((name) => PipelineProject.create(name, ports))),
    ]);
    await sandbox.quiet();

    const before = usedBy(pids);
    const samples = [];
    while (samples.length < SAMPLES_ALONE) samples.push(await alone.release());
    const tenProjectsMs = await timed(() => Promise.all(together.map((project) => project.release())));
    await sandbox.quiet();
    const after = usedBy(pids);

    for (const project of [alone, ...together]) await project.check();
    return {
      oneProjectMs: median(samples),
      tenProjectsMs,
      ownCpuSeconds: after.own - before.own,
      cpuWithGitSeconds: after.withGit - before.withGit,
      ownMiB: after.peakMiB,
    };
  } finally {
    ports.projects.stop();
    ports.freight.stop();
  }
}

/** No git is running between rounds, so the children that are left are workers. */
function usedBy(pids: readonly number[]): Record<"own" | "withGit" | "peakMiB", number> {
  const usage = usageOf(...pids.flatMap(withChildren));
  const withGit = pids.reduce((sum, pid) => sum + cpuSecondsWithChildren(pid), 0);
  return { own: usage.cpuSeconds(), withGit, peakMiB: usage.peakMiB() };
}

/** `ownCpuSeconds` becomes `peerCpuSeconds`, and `oneProjectMs` becomes `peerOneProjectMs`. */
function asPeers(figures: Figures): Figures {
  const renamed = (name: string): string =>
    name.replace(/^(?:own)?(.)/, (_start, letter: string) => `peer${letter.toUpperCase()}`);
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [renamed(name), value]));
}
