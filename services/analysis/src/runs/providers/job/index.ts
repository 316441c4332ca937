import { controlledBy } from "@slipway/cluster";
import { isAlreadyExists } from "@slipway/kube";
import {
  controllerReference,
  type Draft,
  isDeleting,
  Job,
  type JobMetric,
  JobPod,
  type JobSpec,
  type Measurement,
  namespaceOf,
  type Pod,
  type Ref,
  warningAt,
} from "@slipway/resources";
import { podShapeErrors } from "../../../pod-template/index.ts";
import type { MeasureRequest, Provider, ProviderContext, Tracker } from "../../provider-kit/provider.ts";
import type { MeasureResponse } from "../../provider-kit/reply.ts";
import { belongsTo, jobAnnotations, jobLabels, jobNames } from "./identity.ts";
import { withSecretReferences } from "./secrets.ts";

const IMAGE_ERRORS = new Set(["ErrImagePull", "ImagePullBackOff", "InvalidImageName"]);

/** Runs one Job for each measurement. The Job's outcome decides, and conditions play no part. */
export const job: Provider<JobMetric> = {
  key: "job",
  measure,
  tracker,
  lint: ({ spec }, at) =>
    spec?.template
      ? [...podShapeErrors(spec.template, at("spec", "template"))].map(({ field, detail }) =>
          warningAt(field, detail),
        )
      : [],
  ignoresConditions: true,
  createsObjects: true,
  // A pod can refer only to the Secrets of its own namespace.
  beforeArgs: (metric, context) =>
    jobNamespace(context) === namespaceOf(context.run)
      ? withSecretReferences(metric, context.run.spec.args)
      : metric,
};

async function measure(
  config: JobMetric,
  { ordinal, signal }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const { run, metricName, cluster, env } = context;
  if (env["ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG"])
    throw new Error("ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG is not supported: Jobs run in the run's cluster");

  const namespace = jobNamespace(context);
  const names = jobNames(run.metadata.uid, metricName, ordinal, config.spec);
  for (const name of names) {
    try {
      await cluster.create(Job, draftOf(config, { namespace, name }, context), { signal });
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      if (!belongsTo(await cluster.refresh(Job, { namespace, name }), context)) continue;
    }
    return { phase: "Running", locator: { "job-name": name, "job-namespace": namespace } };
  }
  throw new Error(`Jobs that are not this metric's have taken the names ${names.join(" and ")}`);
}

function tracker(context: ProviderContext): Tracker {
  const { run, cluster } = context;
  const namespace = jobNamespace(context);
  const selector = { matchLabels: jobLabels(run) };

  async function find(ref: Ref): Promise<Job | undefined> {
    // A new Job may not be in the informer cache yet, so a miss is checked against the API server.
    const found = (await cluster.get(Job, ref)) ?? (await cluster.refresh(Job, ref));
    // Whoever may edit a run may edit its status, so the Job that a measurement names might not belong to the run.
    return belongsTo(found, context) ? found : undefined;
  }

  return {
    async poll(measurement) {
      const ref = locate(measurement, namespace);
      const found = await find(ref);
      if (found === undefined) throw new Error(`jobs.batch "${ref.name}" not found`);
      return (
        outcomeOf(found) ?? imageErrorIn(await cluster.list(JobPod, { ...controlledBy(found), selector }))
      );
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
        if (belongsTo(found, context) && !wanted.has(found.metadata.name) && !isDeleting(found))
          await cluster.delete(Job, found, { signal });
      }
    },
  };
}

function jobNamespace({ run, env }: ProviderContext): string {
  return env["ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE"] || namespaceOf(run);
}

function draftOf(
  { metadata, spec }: JobMetric,
  { namespace, name }: { namespace: string; name: string },
  { run, metricName }: ProviderContext,
): Draft<Job> {
  // The CRD does not look inside the spec. The API server will say so if it has no template.
  const { template }: Partial<JobSpec> = spec;
  return {
    metadata: {
      namespace,
      name,
      labels: { ...metadata?.labels, ...jobLabels(run) },
      annotations: { ...metadata?.annotations, ...jobAnnotations(run, metricName) },
      // The garbage collector treats an owner in another namespace as deleted.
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

function outcomeOf({ status }: Job): MeasureResponse | undefined {
  const holds = (wanted: string): boolean =>
    status?.conditions?.some(({ type, status }) => type === wanted && status === "True") ?? false;
  if (holds("Failed")) return { phase: "Failed" };
  return holds("Complete") ? { phase: "Successful" } : undefined;
}

/** A Job whose image cannot be pulled never gets a condition. */
function imageErrorIn(pods: readonly Pod[]): MeasureResponse | undefined {
  for (const { metadata, status } of pods) {
    for (const { name, state } of [
      ...(status?.initContainerStatuses ?? []),
      ...(status?.containerStatuses ?? []),
    ]) {
      const { reason = "", message = "" } = state?.waiting ?? {};
      if (IMAGE_ERRORS.has(reason))
        return {
          phase: "Inconclusive",
          message: `Pod ${metadata.name}, container ${name} has terminal error (${reason}): ${message}\n`,
        };
    }
  }
  return undefined;
}
