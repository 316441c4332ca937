import {
  type EndpointSlice,
  type Pod,
  RELEASE_LABEL,
  TRAFFIC_LABEL,
  type TrafficTarget,
} from "@slipway/resources";
import { Endpoints } from "@slipway/routers/pods";
import type { ClusterInputs } from "../cluster/plan.ts";
import type { Weights } from "../core/weights.ts";

const LABELS: Readonly<Record<string, string>> = { on: "enabled", off: "disabled", odd: "other" };

function objectOf(name: string, labels: Record<string, string>): Omit<Pod, "spec" | "status"> {
  const creationTimestamp = "2024-01-01T00:00:00Z";
  return {
    apiVersion: "v1",
    kind: "",
    metadata: {
      namespace: "ns",
      name,
      labels,
      uid: `uid-${name}`,
      resourceVersion: "1",
      generation: 1,
      creationTimestamp,
    },
  };
}

export function target(
  name: string,
  release: string | undefined,
  ...clusters: [string, number][]
): TrafficTarget {
  return {
    ...objectOf(name, release === undefined ? {} : { [RELEASE_LABEL]: release }),
    spec: { clusters: clusters.map(([cluster, weight]) => ({ name: cluster, weight })) },
  };
}

/**
 * From words such as "a-1 on ready". The name begins with the release, `_` for none. The label is `on`, `off`, `odd`
 * or absent. The endpoints list it as `ready`, as `unready`, or not at all. It is warm unless `cold`, `dying` or `done`.
 */
export function pod(description: string): Pod {
  const [name = "", ...words] = description.split(" ");
  const [release = ""] = name.split("-");
  const [traffic] = words.flatMap((word) => LABELS[word] ?? []);
  const { metadata, ...object } = objectOf(name, {
    ...(release !== "_" && { [RELEASE_LABEL]: release }),
    ...(traffic && { [TRAFFIC_LABEL]: traffic }),
  });
  return {
    ...object,
    metadata: {
      ...metadata,
      ...(words.includes("dying") && { deletionTimestamp: metadata.creationTimestamp }),
    },
    spec: { containers: [] },
    status: {
      phase: words.includes("done") ? "Failed" : "Running",
      conditions: [{ type: "Ready", status: words.includes("cold") ? "False" : "True" }],
    },
  };
}

/** So many pods of a release that are all described alike, numbered from `first`. */
export function many(count: number, release: string, words: string, first = 0): string[] {
  return Array.from({ length: count }, (_, index) => `${release}-${first + index} ${words}`);
}

export function weightsOf(releases: Record<string, number>): Weights {
  return new Map([["c1", new Map(Object.entries(releases))]]);
}

/** The cluster `c1`, whose weights were set at time 0. */
export function observed(releases: Record<string, number>, descriptions: readonly string[]): ClusterInputs {
  const endpoints = descriptions.flatMap((description) => {
    const [name = "", ...words] = description.split(" ");
    const ready = words.includes("ready");
    return ready || words.includes("unready")
      ? [{ addresses: [], targetRef: { kind: "Pod", name }, conditions: { ready } }]
      : [];
  });
  const slice: EndpointSlice = { ...objectOf("web", {}), endpoints };
  return {
    cluster: "c1",
    weights: weightsOf(releases),
    handled: new Set(Object.keys(releases)),
    pods: descriptions.map(pod),
    endpoints: new Endpoints([slice]),
    unchangedSince: 0,
  };
}

export function namesOf(pods: readonly Pod[]): string[] {
  return pods.map(({ metadata }) => metadata.name);
}
