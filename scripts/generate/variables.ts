// The environment variables that the services read but that have no flag, and so no schema to describe them.
// test/unit/references.test.ts fails if a service's code reads one that is missing here.
import type { ServiceName } from "@slipway/resources";

export interface Variable {
  readonly names: readonly string[];
  /** By default, every service. */
  readonly readBy?: readonly ServiceName[];
  readonly description: string;
}

export const VARIABLES: readonly Variable[] = [
  {
    names: ["SLIPWAY_ALLOW_LINK_LOCAL"],
    description:
      "With `true`, manifests may send requests to link-local addresses, which include the clouds' metadata servers. See docs/internals/reliability.md.",
  },
  {
    names: ["SLIPWAY_OUTAGE_TIMER_SCALE"],
    description:
      "A factor from 0.25 to 4 for the timers that detect an outage. Unset means 1. See docs/reference/operations.md#outage-timers.",
  },
  {
    names: ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"],
    description:
      "The HTTP address of an OpenTelemetry collector. Setting either enables tracing. See docs/reference/operations.md#traces.",
  },
  {
    names: ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"],
    description:
      "The proxy for outgoing HTTP requests, such as those to metric providers and repositories, and the hosts to reach directly.",
  },
  {
    names: ["NODE_EXTRA_CA_CERTS"],
    description: "A file of CA certificates that Node.js trusts in addition to its own.",
  },
  {
    names: ["TZ"],
    readBy: ["analysis", "stages"],
    description: "The time zone of the process, and of the worker threads that evaluate expressions.",
  },
  {
    names: ["ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE"],
    readBy: ["analysis"],
    description:
      "The namespace in which to run the Jobs of all Job metrics, instead of each AnalysisRun's namespace. See docs/reference/providers.md.",
  },
  {
    names: ["ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG"],
    readBy: ["analysis"],
    description: "Not supported. If it is set, each measurement of a Job metric is an Error that says so.",
  },
  {
    names: ["AWS_REGION", "AWS_DEFAULT_REGION"],
    readBy: ["analysis"],
    description:
      "The AWS region for CloudWatch metrics and for signed Prometheus queries that specify no region.",
  },
  {
    names: ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_AMP", "AWS_ENDPOINT_URL_CLOUDWATCH"],
    readBy: ["analysis"],
    description: "Other addresses for the AWS APIs. See docs/reference/providers.md#accounts.",
  },
  {
    names: ["AWS_REGION", "AWS_DEFAULT_REGION"],
    readBy: ["traffic"],
    description: "The AWS region of the load balancers, which --aws-verify-target-group requires.",
  },
  {
    names: ["GITHUB_TOKEN"],
    readBy: ["stages"],
    description: "A token with which to report deployments to GitHub. See docs/reference/github.md.",
  },
  {
    names: ["GITHUB_APP_ID", "GITHUB_APP_INSTALLATION_ID", "GITHUB_APP_PRIVATE_KEY"],
    readBy: ["stages"],
    description: "The GitHub App with which to report deployments, if there is no token. Set all three.",
  },
  {
    names: ["GITHUB_ENTERPRISE_URL"],
    readBy: ["stages"],
    description: "The address of the GitHub Enterprise server to report to, instead of github.com.",
  },
  {
    names: ["GITHUB_ALLOWED_REPOSITORIES"],
    readBy: ["stages"],
    description:
      "Repositories that Applications may report to besides their own sources, as `NAMESPACE/APPLICATION=OWNER/REPO` entries.",
  },
  {
    names: ["FEATURE_CREATE_COMMIT_COMMENT"],
    readBy: ["stages"],
    description: "With `true`, Slipway comments on a commit that has no related pull request.",
  },
  {
    names: ["SSL_CERT_FILE", "SSL_CERT_DIR"],
    readBy: ["stages"],
    description: "The CA certificates for git and the other programs that promotion steps run.",
  },
  {
    names: ["AWS_REGION"],
    readBy: ["stages"],
    description:
      "With --aws-identity, the region in which to assume roles. Unset means the registry's region.",
  },
  {
    names: ["AWS_ENDPOINT_URL_ECR"],
    readBy: ["stages"],
    description: "Another address at which to exchange AWS credentials for an ECR login.",
  },
  {
    names: [
      "AWS_WEB_IDENTITY_TOKEN_FILE",
      "AWS_CONTAINER_CREDENTIALS_FULL_URI",
      "AZURE_FEDERATED_TOKEN_FILE",
    ],
    readBy: ["stages"],
    description:
      "Set by EKS or AKS to give the pod its cloud identity. See docs/reference/stages/workload-identity.md.",
  },
];
