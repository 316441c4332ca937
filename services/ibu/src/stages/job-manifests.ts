import { accountOf, type Draft, type Job } from "@slipway/resources";
import { PREP_JOBS, type PrepJob } from "../host/host.ts";
import { type HostConfig, jobEnvironment } from "../host/settings.ts";

export interface JobSettings {
  readonly hostConfig: HostConfig;
  readonly image: string;
  readonly imagePullPolicy?: "Always" | "IfNotPresent" | "Never" | undefined;
  /** The names of Secrets in the Jobs' namespace. */
  readonly imagePullSecrets?: readonly string[];
  readonly precacheBestEffort: boolean;
}

export const JOBS = {
  stateroot: {
    name: "lca-prep-stateroot-setup",
    finalizer: "lca.openshift.io/stateroot-setup-finalizer",
    title: "Stateroot setup",
    // A running ostree command must be allowed to finish.
    graceSeconds: 1800,
  },
  precache: {
    name: "lca-prep-precache",
    finalizer: "lca.openshift.io/precache-finalizer",
    title: "Precache",
    graceSeconds: 30,
  },
} as const satisfies Record<PrepJob, object>;

/** Tells this Prep's Jobs from those that a discarded object left behind. */
export const PREP_STARTED_ANNOTATION = "slipway/prep-started-at";

export interface Placement {
  readonly namespace: string;
  readonly nodeName: string;
  readonly prepStartedAt: string;
}

/** The Job has no owner reference, so that Prep survives when the ImageBasedUpgrade is deleted and restored. */
export function jobManifest(job: PrepJob, settings: JobSettings, placement: Placement): Draft<Job> {
  const { name, finalizer, graceSeconds } = JOBS[job];
  const { hostConfig, image, imagePullPolicy, imagePullSecrets = [], precacheBestEffort } = settings;
  const { namespace, nodeName, prepStartedAt } = placement;
  const paths = hostConfig.sysroot === "/" ? ["/sysroot", "/ostree", "/boot"] : [hostConfig.sysroot];
  const env = {
    ...jobEnvironment(hostConfig),
    ...(job === "precache" && precacheBestEffort && { PRECACHE_BEST_EFFORT: "true" }),
  };
  const container = {
    name: job,
    image,
    ...(imagePullPolicy && { imagePullPolicy }),
    args: PREP_JOBS[job],
    // The kubelet would otherwise expand $(NAME), and halve $$.
    env: Object.entries(env).map(([key, value]) => ({ name: key, value: value.split("$").join("$$") })),
    securityContext: { privileged: true, runAsUser: 0 },
    // No propagation: CRI-O refuses it for a private mount, which /sysroot is before ostree 2024.8.
    volumeMounts: paths.map((mountPath, index) => ({ name: `host-${index}`, mountPath })),
  };
  return {
    metadata: {
      namespace,
      name,
      finalizers: [finalizer],
      annotations: { [PREP_STARTED_ANNOTATION]: prepStartedAt },
    },
    spec: {
      backoffLimit: 0,
      template: {
        spec: {
          nodeName,
          restartPolicy: "Never",
          terminationGracePeriodSeconds: graceSeconds,
          serviceAccountName: accountOf("ibu"),
          automountServiceAccountToken: false,
          ...(imagePullSecrets.length > 0 && {
            imagePullSecrets: imagePullSecrets.map((name) => ({ name })),
          }),
          hostPID: true,
          tolerations: [{ operator: "Exists" }],
          containers: [container],
          volumes: paths.map((path, index) => ({ name: `host-${index}`, hostPath: { path } })),
        },
      },
    },
  };
}
