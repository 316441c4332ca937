import { isLoopbackUrl } from "@slipway/http";
import type { AnalysisTemplate, GateRequest } from "@slipway/resources";
import { checkedAddress } from "../runs/provider-kit/address.ts";
import { judge } from "../runs/providers/judge/index.ts";
import { equalities, type RevisionLabel } from "./matchers.ts";
import { type Sizing, spelt } from "./sizing.ts";
import type { Found } from "./survey.ts";

export function templateSpec(
  { scope, metrics: { inbound, errors, latency } }: Found,
  revision: RevisionLabel,
  { block, duration }: Sizing,
  address: string | undefined,
): AnalysisTemplate["spec"] {
  const side = (arg: string): string =>
    [
      `${scope.namespaceLabel}="{{args.namespace}}"`,
      revision.matching(`{{args.${arg}}}`),
      ...equalities(inbound),
    ].join(",");
  const settings = {
    ...(address !== undefined && { address }),
    canary: side("canary"),
    baseline: side("stable"),
    ...(errors && { errors }),
    ...(latency && { latency }),
    duration: spelt(duration),
    block: spelt(block),
  };
  return {
    args: ["namespace", "canary", "stable"].map((name) => ({ name })),
    metrics: [{ name: "judge", provider: { plugin: { [judge.key]: settings } } }],
  };
}

/** Undefined for an address that means nothing in the cluster, or that may hold a secret. */
export function addressInCluster({ prometheus, prometheusInCluster }: GateRequest): string | undefined {
  if (prometheusInCluster === undefined) {
    const url = new URL(prometheus);
    return isLoopbackUrl(url) || url.username || url.password || url.search ? undefined : prometheus.trim();
  }
  const { username, password } = new URL(checkedAddress("--prometheus-in-cluster", prometheusInCluster));
  if (username || password)
    throw new Error(
      "--prometheus-in-cluster must hold no credentials, because it is written into the template",
    );
  return prometheusInCluster.trim();
}
