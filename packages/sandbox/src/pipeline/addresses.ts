import type { Layout } from "../cluster/layout.ts";
import { address, type PipelinePlan, readPlan } from "../cluster/plan.ts";

/** The git server's only repository. */
export const REPOSITORY = "config";
export const ARGO_CD_NAMESPACE = "argocd";
export const ARGO_CD_USER = "argo-cd-stand-in";

type Variable = "REGISTRY" | "GIT_REPO" | "PIPELINE_USERNAME" | "PIPELINE_PASSWORD";

/** What `--pipeline` adds to the `env` file. */
export function pipelineVariables({ ports, login }: PipelinePlan): Record<Variable, string> {
  return {
    REGISTRY: address(ports.registry.http),
    GIT_REPO: `http://${address(ports.git.http)}/${REPOSITORY}.git`,
    PIPELINE_USERNAME: login.username,
    PIPELINE_PASSWORD: login.password,
  };
}

export function readPipeline(layout: Layout): PipelinePlan {
  const { pipeline } = readPlan(layout);
  if (pipeline === undefined) throw new Error(`the sandbox in ${layout.dir} was started without --pipeline`);
  return pipeline;
}
