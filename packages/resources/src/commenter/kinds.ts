import type { Kind } from "../kind.ts";
import type { KubeObject } from "../object.ts";
import type { ReplacedTool } from "../replaced-tool.ts";
import { Deployment } from "../workloads.ts";

/** What has been reported to GitHub about the Application of the same name. */
export interface ApplicationHealth extends KubeObject {
  readonly status?: { readonly lastHealthyRevision?: string };
}

export const ApplicationHealth: Kind<ApplicationHealth> = {
  group: "argocdcommenter.int128.github.io",
  version: "v1",
  kind: "ApplicationHealth",
  plural: "applicationhealths",
  namespaced: true,
};

export const DEPLOYMENT_URL = "argocd-commenter.int128.github.io/deployment-url";
/** On an ApplicationHealth: what was last seen, and the reports that are still to be posted. */
export const GITHUB_REPORTS = "slipway/github-reports";

export const ARGOCD_COMMENTER: ReplacedTool = {
  name: "argocd-commenter",
  // argocd-commenter has no such label, and handles every Application.
  label: "slipway/instance-id",
  labelNoun: "instance id",
  reconciles: ApplicationHealth,
  runsBeside: ApplicationHealth,
  indicators: [
    { kind: Deployment, labelSelector: "app.kubernetes.io/name=argocd-commenter" },
    { kind: Deployment, fieldSelector: "metadata.name=argocd-commenter-controller-manager" },
  ],
};
