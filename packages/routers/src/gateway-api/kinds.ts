import type { Kind, KubeObject } from "@slipway/resources";

/** `namespace` defaults to the route's. */
export interface BackendRef {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name: string;
  readonly port?: number;
  readonly weight?: number;
  readonly filters?: readonly RouteFilter[];
}

export interface ParentRef {
  readonly kind?: string;
  readonly namespace?: string;
  readonly name: string;
  readonly sectionName?: string;
  readonly port?: number;
}

export interface RouteFilter {
  readonly type: string;
  readonly urlRewrite?: { readonly path?: { readonly type: string } };
  readonly requestMirror?: { readonly backendRef: BackendRef; readonly percent?: number };
}

export interface PathMatch {
  readonly type: "Exact" | "PathPrefix" | "RegularExpression";
  readonly value: string;
}

export interface HeaderMatch {
  readonly type: "Exact" | "RegularExpression";
  readonly name: string;
  readonly value: string;
}

export interface RouteMatch {
  readonly path?: PathMatch;
  /** A string in an HTTPRoute, and an object in a GRPCRoute. */
  readonly method?:
    string | { readonly type?: HeaderMatch["type"]; readonly service?: string; readonly method?: string };
  readonly headers?: readonly HeaderMatch[];
  readonly queryParams?: readonly HeaderMatch[];
}

export interface RouteRule {
  readonly name?: string;
  readonly matches?: readonly RouteMatch[];
  readonly filters?: readonly RouteFilter[];
  readonly backendRefs?: readonly BackendRef[];
}

export interface ParentStatus {
  readonly parentRef: ParentRef;
  readonly conditions?: readonly {
    readonly type: string;
    readonly status: string;
    readonly reason?: string;
    readonly message?: string;
    readonly observedGeneration?: number;
  }[];
}

/** What the four kinds of route have in common. */
export interface GatewayRoute extends KubeObject {
  readonly spec: {
    readonly parentRefs?: readonly ParentRef[];
    readonly hostnames?: readonly string[];
    readonly rules?: readonly RouteRule[];
  };
  readonly status?: { readonly parents?: readonly ParentStatus[] };
}

export interface Gateway extends KubeObject {
  readonly spec: { readonly gatewayClassName: string };
}

export interface GatewayClass extends KubeObject {
  /** Before Gateway API 1.2, each feature is a string. */
  readonly status?: { readonly supportedFeatures?: readonly (string | { readonly name: string })[] };
}

function gatewayKind<T extends KubeObject>(
  kind: string,
  plural: string,
  ...otherVersions: string[]
): Kind<T> {
  return { group: "gateway.networking.k8s.io", version: "v1", otherVersions, kind, plural, namespaced: true };
}

export const HTTPRoute = gatewayKind<GatewayRoute>("HTTPRoute", "httproutes", "v1beta1");
export const GRPCRoute = gatewayKind<GatewayRoute>("GRPCRoute", "grpcroutes", "v1alpha2");
export const TCPRoute = gatewayKind<GatewayRoute>("TCPRoute", "tcproutes", "v1alpha2");
export const TLSRoute = gatewayKind<GatewayRoute>("TLSRoute", "tlsroutes", "v1alpha3", "v1alpha2");
export const Gateway = gatewayKind<Gateway>("Gateway", "gateways", "v1beta1");
export const GatewayClass: Kind<GatewayClass> = {
  ...gatewayKind<GatewayClass>("GatewayClass", "gatewayclasses", "v1beta1"),
  namespaced: false,
};
