import { isAlreadyExists } from "@slipway/kube";
import { ClusterNode, ConfigMap, Job, LCA, Secret } from "@slipway/resources";
import { type PrepJob, TerminalError } from "../host/host.ts";
import { dryRun, loadManifests } from "../manifests/cluster.ts";
import { entryOf } from "../upgrades/history.ts";
import { type Report, REQUEUE, waiting } from "../upgrades/report.ts";
import { isOpenShift, nodeCountProblem } from "./cluster-checks.ts";
import type { StageContext, StagePorts } from "./handler.ts";
import { waitForHealth } from "./health.ts";
import { backupContent } from "./hooks.ts";
import { jobManifest, JOBS } from "./job-manifests.ts";
import { completionText, jobProgress, nextPrepStep, prepOptions } from "./prep-plan.ts";
import { checkTemplates } from "./verification.ts";

const BAD_SPEC = "failed to validate IBU spec: ";

export async function prep(context: StageContext, ports: StagePorts): Promise<Report> {
  const { client, host, namespace } = ports;
  if (context.boot instanceof TerminalError) throw context.boot;
  const nodes = await client.list(ClusterNode);
  const problem = nodeCountProblem(nodes);
  if (problem !== undefined) throw new TerminalError(problem);
  const unhealthy = await waitForHealth(ports, "stabilize before Prep stage can continue");
  if (unhealthy) return unhealthy;

  const read = (job: PrepJob): Promise<Job | undefined> =>
    client.get(Job, { namespace, name: JOBS[job].name });
  const prepStartedAt = entryOf(context.object.status?.history, "Prep")?.startTime ?? "";
  const step = nextPrepStep(
    { stateroot: await read("stateroot"), precache: await read("precache") },
    prepStartedAt,
  );
  switch (step.kind) {
    case "start": {
      await (step.job === "stateroot" ? beginOnHost : listImages)(context, ports);
      // This write's resourceVersion precondition keeps a Job from starting after a request to abort.
      await context.report({ kind: "phase", phase: step.job === "stateroot" ? "Stateroot" : "Precache" });
      const placement = { namespace, nodeName: nodes[0]?.metadata.name ?? "", prepStartedAt };
      await client.create(Job, jobManifest(step.job, ports.jobs, placement), { signal: context.signal });
      return waiting(jobProgress(step.job, namespace), REQUEUE.short);
    }
    case "await": {
      const progress = step.job === "precache" ? await host.precacheProgress() : undefined;
      return waiting(jobProgress(step.job, namespace, progress), REQUEUE.short);
    }
    case "failed": {
      const cause = (await host.jobFailure(step.job)) ?? "it ended without giving a cause; see its pod";
      return { kind: "failed", cause: `${JOBS[step.job].title} job failed: ${cause}` };
    }
    case "invalid":
      return { kind: "failed", cause: step.cause };
    case "done":
      return { kind: "done", text: completionText(context.object) };
  }
}

async function beginOnHost(context: StageContext, ports: StagePorts): Promise<void> {
  const { client, host } = ports;
  const { seed, warnings } = await checkSpec(context, ports).catch((error: unknown) => {
    throw error instanceof TerminalError
      ? new TerminalError(BAD_SPEC + error.message, { cause: error })
      : error;
  });
  await context.annotate({ [LCA.manifestWarning]: warnings.join("; ") || undefined });
  await host.beginPrep({ ...seed, isOpenShift: await isOpenShift(client), ...prepOptions(context.object) });
}

interface CheckedSpec {
  readonly seed: {
    readonly version: string;
    readonly image: string;
    readonly pullSecret: string | undefined;
  };
  readonly warnings: readonly string[];
}

async function checkSpec({ object }: StageContext, ports: StagePorts): Promise<CheckedSpec> {
  const { version, image, pullSecretRef } = object.spec?.seedImageRef ?? {};
  if (!version || !image) throw new TerminalError("spec.seedImageRef needs a version and an image");
  const pullSecret = pullSecretRef && (await readPullSecret(pullSecretRef.name, ports));
  await backupContent(object, ports);
  await checkTemplates(object, ports);
  const warnings = await dryRun(ports.client, await loadManifests(ports.client, object));
  return { seed: { version, image, pullSecret }, warnings };
}

async function readPullSecret(name: string, { client, namespace }: StagePorts): Promise<string> {
  const encoded = (await client.get(Secret, { namespace, name }))?.data?.[".dockerconfigjson"];
  if (encoded === undefined)
    throw new TerminalError(`there is no Secret ${namespace}/${name} with a .dockerconfigjson`);
  return Buffer.from(encoded, "base64").toString();
}

/** The ConfigMap is only for people to read. The Job takes its list from the workspace. */
async function listImages({ signal }: StageContext, { client, host, namespace }: StagePorts): Promise<void> {
  const data = { "images.txt": (await host.imagesToPrecache()).join("\n") };
  await client
    .create(ConfigMap, { metadata: { namespace, name: JOBS.precache.name }, data }, { signal })
    .catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
    });
}
