// The kinds that `init` reads, each with the shape of the fields that it uses. Files can hold anything.
import {
  AnalysisTemplate,
  AUTOSCALER_KINDS,
  Deployment,
  Ingress,
  type Kind,
  type KubeObject,
  PodDisruptionBudget,
  Rollout,
  Service,
} from "@slipway/resources";
import { type BackendRef, DestinationRule, GRPCRoute, HTTPRoute, VirtualService } from "@slipway/routers";
import { z } from "zod";
import { groupOf } from "../lint/api-versions.ts";

export interface Workload extends KubeObject {
  readonly spec?: { readonly template?: Deployment["spec"]["template"] | undefined };
}

export const IngressClass: Kind<KubeObject & { readonly spec?: { readonly controller?: string } }> = {
  group: Ingress.group,
  version: "v1",
  kind: "IngressClass",
  plural: "ingressclasses",
  namespaced: false,
};

export const BackendTLSPolicy: Kind<
  KubeObject & { readonly spec: { readonly targetRefs?: readonly BackendRef[] } }
> = {
  group: HTTPRoute.group,
  version: "v1",
  otherVersions: ["v1alpha3"],
  kind: "BackendTLSPolicy",
  plural: "backendtlspolicies",
  namespaced: true,
};

const workloadKind = (kind: string, plural: string): Kind<Workload> => ({
  group: "apps",
  version: "v1",
  namespaced: true,
  kind,
  plural,
});
const OTHER_WORKLOADS = [
  workloadKind("StatefulSet", "statefulsets"),
  workloadKind("DaemonSet", "daemonsets"),
];
export const WORKLOAD_KINDS: readonly Kind<Workload>[] = [Deployment, Rollout, ...OTHER_WORKLOADS];

interface Input {
  readonly kind: Kind;
  readonly spec: z.ZodType;
  /** Without it, the result could be harmful, and not only less precise. */
  readonly isNeeded?: boolean;
}

const labels = z.record(z.string(), z.string());
const some = (shape: z.ZodRawShape): z.ZodType => z.object(shape).partial().optional();
const listOf = (shape: z.ZodRawShape): z.ZodType => z.array(z.object(shape).partial());
const selector = z
  .object({ matchLabels: labels, matchExpressions: listOf({ values: z.array(z.string()) }) })
  .partial();
const template = z.object({ metadata: some({ labels }) });
const paths = z.array(z.object({ backend: z.object({}) }));
const destinations = z.array(z.object({ destination: z.object({ host: z.string() }) }));
const gatewayRoute = z.object({
  rules: listOf({ backendRefs: listOf({ port: z.int(), weight: z.int() }) }).optional(),
});

export const INPUTS: readonly Input[] = [
  { kind: Deployment, spec: z.object({ selector, template }), isNeeded: true },
  {
    kind: Service,
    spec: z.object({ selector: labels, ports: listOf({ port: z.int() }) }).partial(),
    isNeeded: true,
  },
  ...AUTOSCALER_KINDS.map((kind) => ({
    kind,
    spec: some({ triggers: listOf({ metadata: z.looseObject({}) }) }),
    isNeeded: true,
  })),
  ...[Rollout, ...OTHER_WORKLOADS].map((kind) => ({ kind, spec: some({ template }), isNeeded: true })),
  { kind: AnalysisTemplate, spec: some({}), isNeeded: true },
  { kind: PodDisruptionBudget, spec: some({ selector }) },
  { kind: Ingress, spec: z.object({ rules: listOf({ http: z.object({ paths }) }).optional() }) },
  { kind: IngressClass, spec: some({}) },
  { kind: HTTPRoute, spec: gatewayRoute },
  { kind: GRPCRoute, spec: gatewayRoute },
  { kind: BackendTLSPolicy, spec: z.object({ targetRefs: listOf({}).optional() }) },
  { kind: VirtualService, spec: some({ http: listOf({ route: destinations }) }) },
  { kind: DestinationRule, spec: some({ host: z.string() }) },
];

/** In any version of its API. */
export function allOf<T extends KubeObject>(kind: Kind<T>, objects: readonly KubeObject[]): T[] {
  return objects.filter(
    (each): each is T => each.kind === kind.kind && groupOf(each.apiVersion) === kind.group,
  );
}
