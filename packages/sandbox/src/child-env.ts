// Variables that would point one of our processes at the caller's own cluster or accounts, or clash with its flags.
const FOREIGN =
  /^(SLIPWAY_(?!(LOG_LEVEL|ALB_SETTLE_SECONDS|OUTAGE_TIMER_SCALE)$)|ARGO_ROLLOUTS_|AWS_|DD_|ETCD_|KUBERNETES_|REGISTRY_|KUBECONFIG$)/;
const LOOPBACK = /^(127(\.\d+){3}|\[::1\]|localhost)$/;

/** The part of the caller's environment that the sandbox's processes may inherit. */
export function inheritable(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // With a developer's own token, a sandbox would comment on real pull requests.
  const isGitHubLocal = LOOPBACK.test(URL.parse(env["GITHUB_ENTERPRISE_URL"] ?? "")?.hostname ?? "");
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => !FOREIGN.test(name) && (isGitHubLocal || !name.startsWith("GITHUB_")),
    ),
  );
}
