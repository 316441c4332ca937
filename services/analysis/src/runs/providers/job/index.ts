import { createHash } from "node:crypto";
import { controlledBy } from "@slipway/cluster";
import { isAlreadyExists } from "@slipway/kube";
import {
  controllerReference,
  type Draft,
  isDeleting,
  Job,
  type JobMetric,
  type JobSpec,
  type Measurement,
  namespaceOf,
  Pod,
  type Ref,
} from "@slipway/resources";
import { belongsTo, jobAnnotations, jobLabels } from "./identity.ts";
import type { Reading } from "../../report.ts";
import type { Provider, Surroundings } from "../../provider-kit/provider.ts";

/** A Job's name goes into a label of its pods. */
const MAX_NAME_LENGTH = 63;
const HOPELESS_WAITS = new Set(["ErrImagePull", "ImagePullBackOff", "InvalidImageName"]);

/** One Job for each measurement. Its outcome is the verdict: conditions play no part. */
export function job(config: JobMetric, surroundings: Surroundings): Provider {
  const { run, metricName, cluster, env } = surroundings;
  const namespace = jobNamespace(run, env);
  const selector = { matchLabels: jobLabels(run) };
  // Whoever may edit a run may edit its status, so the Job that a measurement names need not be the run's.
  const ifOurs = (found: Job | undefined): Job | undefined =>
    found && belongsTo(found, run, metricName) ? found : undefined;

  /** The cache may not have heard of a new Job yet: only the API server can say that there is none. */
  async function find(ref: Ref): Promise<Job | undefined> {
    return ifOurs((await cluster.get(Job, ref)) ?? (await cluster.refresh(Job, ref)));
  }

  async function createOrAdopt(name: string, signal: AbortSignal): Promise<Job | undefined> {
    try {
      return await cluster.create(Job, draftOf(config, { namespace, name }, surroundings), { signal });
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      return ifOurs(await cluster.refresh(Job, { namespace, name }));
    }
  }

  return {
    async measure({ ordinal, signal }) {
      if (env["ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG"])
        throw new Error(
          "ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG is not supported: Jobs run in the run's cluster",
        );

      // Two long metric names can be cut to the same stem. The second must not take the verdict of the first.
      const stems = [metricName, createHash("sha256").update(metricName).digest("hex")];
      const names = stems.map((stem) => jobName(run.metadata.uid, stem, ordinal));
      for (const name of names) {
        if (await createOrAdopt(name, signal))
          return { phase: "Running", locator: { "job-name": name, "job-namespace": namespace } };
      }
      throw new Error(`Jobs that are not this metric's have taken the names ${names.join(" and ")}`);
    },

    tracker: {
      async follow(measurement) {
        const ref = locate(measurement, namespace);
        const found = await find(ref);
        if (found === undefined) throw new Error(`jobs.batch "${ref.name}" not found`);
        return outcomeOf(found) ?? stuck(await cluster.list(Pod, { ...controlledBy(found), selector }));
      },

      async stop(measurement, signal) {
        const found = await find(locate(measurement, namespace));
        const outcome = found && outcomeOf(found);
        if (found && !outcome) await cluster.delete(Job, found, { propagationPolicy: "Foreground", signal });
        return outcome ?? { phase: "Inconclusive", message: "Metric Terminated" };
      },

      async prune(kept, signal) {
        const wanted = new Set(kept.map((measurement) => locate(measurement, namespace).name));
        for (const found of await cluster.list(Job, { namespace, selector })) {
          if (ifOurs(found) && !wanted.has(found.metadata.name) && !isDeleting(found))
            await cluster.delete(Job, found, { signal });
        }
      },
    },
  };
}

export function jobNamespace(run: Surroundings["run"], env: Surroundings["env"]): string {
  return env["ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE"] || namespaceOf(run);
}

function jobName(uid: string, stem: string, ordinal: number): string {
  const room = MAX_NAME_LENGTH - `${uid}..${ordinal}`.length;
  return `${uid}.${stem.slice(0, room).replace(/[.-]+$/, "")}.${ordinal}`;
}

function draftOf(
  { metadata, spec }: JobMetric,
  { namespace, name }: { namespace: string; name: string },
  { run, metricName }: Surroundings,
): Draft<Job> {
  // The CRD does not look inside the spec. The API server will say so if it has no template.
  const { template }: Partial<JobSpec> = spec;
  return {
    metadata: {
      namespace,
      name,
      labels: { ...metadata?.labels, ...jobLabels(run) },
      annotations: { ...metadata?.annotations, ...jobAnnotations(run, metricName) },
      // The garbage collector would take an owner in another namespace for a deleted one.
      ...(namespace === namespaceOf(run) && { ownerReferences: [controllerReference(run)] }),
    },
    spec: {
      ...spec,
      template: {
        ...template,
        metadata: { ...template?.metadata, labels: { ...template?.metadata?.labels, ...jobLabels(run) } },
      },
    },
  };
}

function locate({ metadata }: Measurement, defaultNamespace: string): Ref {
  return { name: metadata?.["job-name"] ?? "", namespace: metadata?.["job-namespace"] || defaultNamespace };
}

function outcomeOf({ status }: Job): Reading | undefined {
  const holds = (wanted: string): boolean =>
    status?.conditions?.some(({ type, status }) => type === wanted && status === "True") ?? false;
  if (holds("Failed")) return { phase: "Failed" };
  return holds("Complete") ? { phase: "Successful" } : undefined;
}

/** A Job whose image cannot be pulled never gets a condition. */
function stuck(pods: readonly Pod[]): Reading | undefined {
  for (const { metadata, status } of pods) {
    for (const { name, state } of [
      ...(status?.initContainerStatuses ?? []),
      ...(status?.containerStatuses ?? []),
    ]) {
      const { reason = "", message = "" } = state?.waiting ?? {};
      if (HOPELESS_WAITS.has(reason))
        return {
          phase: "Inconclusive",
          message: `Pod ${metadata.name}, container ${name} has terminal error (${reason}): ${message}\n`,
        };
    }
  }
  return undefined;
}
