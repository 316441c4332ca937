// The objects of examples/pipeline/. They are here too because the installed program has no files beside it.
import { KARGO, KARGO_GROUP } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { SIM_ERROR_RATE } from "../../node/behaviour.ts";
import type { Login } from "../../servers/registry.ts";
import { APP, type Release } from "../manifests.ts";

export const STAGES = ["test", "staging", "prod"] as const;
export const REPLICAS = 3;

export const FIRST: Release = { version: "1.0.0" };
export const GOOD: Release = { version: "1.1.0", errorRate: 0.01 };
export const BAD: Release = { version: "1.2.0", errorRate: 0.3 };

/** The values that differ between the example's files and a run of the demo. */
export interface PipelineConfig {
  readonly project: string;
  readonly images: Login & { readonly repoURL: string };
  readonly git: Login & { readonly repoURL: string };
}

const KARGO_API = `${KARGO_GROUP}/v1alpha1`;
const ARGO_API = "argoproj.io/v1alpha1";

/** The name of a Stage's Application, and of the namespace that it deploys to. */
export function deployedAs(project: string, stage: string): string {
  return `${project}-${stage}`;
}

/** What each Stage's branch holds at first. */
export function firstRollout({ images }: PipelineConfig): Manifest {
  return {
    apiVersion: ARGO_API,
    kind: "Rollout",
    metadata: { name: APP },
    spec: {
      replicas: REPLICAS,
      selector: { matchLabels: { app: APP } },
      template: {
        metadata: { labels: { app: APP }, annotations: { [SIM_ERROR_RATE]: "0" } },
        spec: { containers: [{ name: APP, image: `${images.repoURL}:${FIRST.version}` }] },
      },
      strategy: { canary: { steps: [{ setWeight: 33 }, { pause: { duration: "1s" } }] } },
    },
  };
}

export function applications({ project, git }: PipelineConfig): Manifest[] {
  return STAGES.map((stage) => ({
    apiVersion: ARGO_API,
    kind: "Application",
    metadata: {
      name: deployedAs(project, stage),
      namespace: "argocd",
      annotations: { [KARGO.authorizedStage]: `${project}:${stage}` },
    },
    spec: {
      project: "default",
      source: { repoURL: git.repoURL, targetRevision: `stage/${stage}`, path: "." },
      destination: { server: "https://kubernetes.default.svc", namespace: deployedAs(project, stage) },
      syncPolicy: { syncOptions: ["CreateNamespace=true"] },
    },
  }));
}

export function projectManifest({ project }: PipelineConfig): Manifest {
  return { apiVersion: KARGO_API, kind: "Project", metadata: { name: project } };
}

export function projectContents(config: PipelineConfig): Manifest[] {
  const { project: namespace, images, git } = config;
  const object = (kind: string, name: string, spec: object, apiVersion = KARGO_API): Manifest => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
    spec,
  });
  const credential = (type: string, stringData: object): Manifest => {
    const metadata = { name: type, namespace, labels: { [KARGO.credentialType]: type } };
    return { apiVersion: "v1", kind: "Secret", metadata, stringData };
  };
  return [
    credential("image", images),
    credential("git", git),
    object("ProjectConfig", namespace, {
      promotionPolicies: [{ stageSelector: { name: "glob:*" }, autoPromotionEnabled: true }],
    }),
    object("Warehouse", APP, {
      interval: "3s",
      subscriptions: [{ image: { repoURL: images.repoURL, constraint: `^${GOOD.version}` } }],
    }),
    object("PromotionTask", "release", releaseTask(config)),
    object("AnalysisTemplate", "success-rate", successRate(), ARGO_API),
    ...STAGES.map((stage, index) => object("Stage", stage, stageAfter(STAGES[index - 1]))),
  ];
}

function releaseTask({ images, git }: PipelineConfig): object {
  const updates = [
    {
      key: "spec.template.spec.containers.0.image",
      value: "${{ vars.image }}:${{ imageFrom(vars.image).Tag }}",
    },
    {
      key: `spec.template.metadata.annotations.${SIM_ERROR_RATE}`,
      value: `\${{ quote(imageFrom(vars.image).Annotations?.["${SIM_ERROR_RATE}"] ?? "0") }}`,
    },
  ];
  const application = {
    name: "${{ ctx.project }}-${{ ctx.stage }}",
    sources: [{ repoURL: "${{ vars.repo }}", desiredRevision: "${{ task.outputs.push.commit }}" }],
  };
  return {
    vars: [
      { name: "image", value: images.repoURL },
      { name: "repo", value: git.repoURL },
    ],
    steps: [
      {
        uses: "git-clone",
        config: {
          repoURL: "${{ vars.repo }}",
          checkout: [{ branch: "stage/${{ ctx.stage }}", path: "./out" }],
        },
      },
      { uses: "yaml-update", config: { path: "./out/rollout.yaml", updates } },
      {
        uses: "git-commit",
        config: { path: "./out", message: "Release ${{ imageFrom(vars.image).Tag }} to ${{ ctx.stage }}" },
      },
      { uses: "git-push", as: "push", config: { path: "./out" } },
      { uses: "argocd-update", config: { apps: [application] } },
    ],
  };
}

function successRate(): object {
  const all = 'http_requests_total{namespace="{{args.namespace}}"}';
  const good = 'http_requests_total{namespace="{{args.namespace}}", code!~"5.."}';
  const rateOf = (series: string): string => `sum(rate(${series}[15s]) and ${all})`;
  return {
    args: [{ name: "namespace" }],
    metrics: [
      {
        name: "success-rate",
        initialDelay: "2s",
        interval: "1s",
        count: 40,
        consecutiveSuccessLimit: 3,
        failureLimit: 1,
        inconclusiveLimit: 30,
        successCondition: "len(result) > 0 && result[0] >= 0.95",
        failureCondition: "len(result) > 0 && result[0] < 0.95",
        provider: { prometheus: { query: `${rateOf(good)}\n/\n${rateOf(all)}\n` } },
      },
    ],
  };
}

function stageAfter(upstream: string | undefined): object {
  return {
    requestedFreight: [
      {
        origin: { kind: "Warehouse", name: APP },
        sources: upstream ? { stages: [upstream] } : { direct: true },
      },
    ],
    promotionTemplate: { spec: { steps: [{ task: { name: "release" }, as: "release" }] } },
    verification: {
      analysisTemplates: [{ name: "success-rate" }],
      args: [{ name: "namespace", value: "${{ ctx.project }}-${{ ctx.stage }}" }],
    },
  };
}
