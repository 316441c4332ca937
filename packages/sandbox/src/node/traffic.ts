import {
  isPodActive,
  isPodReady,
  namespaceOf,
  type Pod,
  selects,
  type Service,
  type StringMap,
} from "@slipway/resources";
import { parseCount } from "./behaviour.ts";

const SIM_REQUEST_RATE = "slipway/sim-requests-per-second";
/** The request rate of a Service without that annotation, and of each app whose pods no Service selects. */
const REQUESTS_PER_SECOND = 100;

/** The requests that reach one pod through one Service. */
export interface Flow {
  readonly pod: Pod;
  /** Empty for a pod that no Service selects. */
  readonly service: string;
  readonly perSecond: number;
}

export function flowsOf(pods: readonly Pod[], services: readonly Service[]): Flow[] {
  const ready = pods.filter((pod) => isPodReady(pod) && isPodActive(pod));
  const byLabel = groupBy(ready, (pod) => labelKeys(namespaceOf(pod), pod.metadata.labels));

  const served = services.flatMap((service) => {
    const matchLabels = service.spec.selector;
    // Checking only the pods with the rarest label keeps thousands of Services cheap.
    const [candidates = []] = labelKeys(namespaceOf(service), matchLabels)
      .map((key) => byLabel.get(key) ?? [])
      .toSorted((a, b) => a.length - b.length);
    const selected = candidates.filter(({ metadata }) => selects({ matchLabels }, metadata.labels));
    return splitEvenly(selected, service.metadata.name, rateOf(service));
  });

  const inService = new Set(served.map(({ pod }) => pod));
  const apps = groupBy(
    ready.filter((pod) => !inService.has(pod)),
    (pod) => [`${namespaceOf(pod)}/${pod.metadata.labels?.["app"] ?? ""}`],
  );
  return [...served, ...[...apps.values()].flatMap((app) => splitEvenly(app, "", REQUESTS_PER_SECOND))];
}

export function rateOf({ metadata }: Service): number {
  return parseCount(metadata.annotations?.[SIM_REQUEST_RATE] ?? "") ?? REQUESTS_PER_SECOND;
}

function splitEvenly(pods: readonly Pod[], service: string, rate: number): Flow[] {
  return pods.map((pod) => ({ pod, service, perSecond: rate / pods.length }));
}

function labelKeys(namespace: string, labels: StringMap = {}): string[] {
  return Object.entries(labels).map(([key, value]) => `${namespace}/${key}=${value}`);
}

function groupBy(pods: readonly Pod[], keysOf: (pod: Pod) => readonly string[]): Map<string, Pod[]> {
  const groups = new Map<string, Pod[]>();
  for (const pod of pods) {
    for (const key of keysOf(pod)) {
      const group = groups.get(key) ?? [];
      group.push(pod);
      groups.set(key, group);
    }
  }
  return groups;
}
