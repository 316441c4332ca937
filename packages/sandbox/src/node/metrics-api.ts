// The metrics APIs that a HorizontalPodAutoscaler reads, answered from the simulated traffic.
import { isPodActive, namespaceOf, type Pod, selects, type Service, timestamp } from "@slipway/resources";
import { behaviourOf } from "./behaviour.ts";
import { parseSelector } from "./selector.ts";
import { flowsOf, rateOf } from "./traffic.ts";

export const METRICS_VERSION = "v1beta1";
const [RESOURCE, EXTERNAL] = ["metrics.k8s.io", "external.metrics.k8s.io"];
export const METRICS_GROUPS = [RESOURCE, EXTERNAL];

const REQUEST_RATE = "http_requests_per_second";
const MEMORY = "64Mi";

/** The pods and Services of a namespace, or of all. */
interface Objects {
  readonly pods: readonly Pod[];
  readonly services: readonly Service[];
}

const PATH = new RegExp(
  `^/apis/([^/]+)/${METRICS_VERSION}(?:(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?)?$`,
);

/** The body of the reply to a GET, or undefined if there is nothing at that address. */
export function answer({ pathname, searchParams }: URL, all: Objects, now: number): object | undefined {
  const [, group = "", namespace, resource, name] = PATH.exec(pathname) ?? [];
  if (!METRICS_GROUPS.includes(group)) return undefined;
  const apiVersion = `${group}/${METRICS_VERSION}`;
  const [served, kind] =
    group === RESOURCE ? ["pods", "PodMetrics"] : [REQUEST_RATE, "ExternalMetricValueList"];
  if (resource === undefined) {
    const resources = [{ name: served, singularName: "", namespaced: true, kind, verbs: ["get", "list"] }];
    return { apiVersion: "v1", kind: "APIResourceList", groupVersion: apiVersion, resources };
  }
  if (resource !== served) return undefined;

  const isHere = (object: Pod | Service): boolean =>
    namespace === undefined || namespaceOf(object) === namespace;
  const here = { pods: all.pods.filter(isHere), services: all.services.filter(isHere) };
  const selector = parseSelector(searchParams.get("labelSelector") ?? "");
  if (group === EXTERNAL) {
    const items = here.services
      .map((service) => ({
        metricName: REQUEST_RATE,
        metricLabels: { service: service.metadata.name },
        timestamp: timestamp(now),
        value: String(rateOf(service)),
      }))
      .filter(({ metricLabels }) => selects(selector, metricLabels));
    return { apiVersion, kind, metadata: {}, items };
  }

  const items = usageOf(here, now).filter(({ metadata }) => selects(selector, metadata.labels));
  if (name === undefined) return { apiVersion, kind: "PodMetricsList", metadata: {}, items };
  const item = items.find(({ metadata }) => metadata.name === name);
  return item && { apiVersion, kind, ...item };
}

interface PodMetrics {
  readonly metadata: Pick<Pod["metadata"], "name" | "namespace" | "labels">;
}

/** Each request a second costs a millicore, and a pod's first container does all the work. */
function usageOf({ pods, services }: Objects, now: number): PodMetrics[] {
  const rates = new Map<Pod, number>();
  for (const { pod, perSecond } of flowsOf(pods, services)) rates.set(pod, (rates.get(pod) ?? 0) + perSecond);
  return pods
    .filter((pod) => isPodActive(pod) && pod.status?.phase === "Running")
    .map((pod) => {
      const { name, labels = {}, annotations } = pod.metadata;
      const millicores = Math.floor((rates.get(pod) ?? 0) + behaviourOf(annotations).idleMillicores);
      return {
        metadata: { name, namespace: namespaceOf(pod), labels },
        timestamp: timestamp(now),
        window: "1s",
        containers: pod.spec.containers.map((container, index) => ({
          name: container.name,
          usage: index === 0 ? { cpu: `${millicores}m`, memory: MEMORY } : { cpu: "0", memory: "0" },
        })),
      };
    });
}
