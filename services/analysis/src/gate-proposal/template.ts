import { isLoopbackUrl } from "@slipway/http";
import type { AnalysisTemplate, GateRequest } from "@slipway/resources";
import { checkedAddress } from "../runs/provider-kit/address.ts";
import { judge } from "../runs/providers/judge/index.ts";
import type { RevisionLabel } from "./matchers.ts";
import { type Sizing, spelt } from "./sizing.ts";
import type { Found } from "./survey.ts";

export function templateSpec(
  { scope, metrics: { matchers, errors, latency } }: Found,
  revision: RevisionLabel,
  { block, duration }: Sizing,
  address: string | undefined,
): AnalysisTemplate["spec"] {
  const side = (arg: string): string =>
    [`${scope.namespaceLabel}="{{args.namespace}}"`, revision.matching(`{{args.${arg}}}`), ...matchers].join(
      ",",
    );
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
    return isLoopbackUrl(url) || mayHoldSecret(url) ? undefined : prometheus.trim();
  }
  if (mayHoldSecret(new URL(checkedAddress("--prometheus-in-cluster", prometheusInCluster))))
    throw new Error(
      "--prometheus-in-cluster is written into the template, so it must have no credentials and no query",
    );
  return prometheusInCluster.trim();
}

function mayHoldSecret({ username, password, search }: URL): boolean {
  return [username, password, search].some(Boolean);
}
