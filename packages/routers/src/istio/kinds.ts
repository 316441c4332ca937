// Only the fields that Slipway reads are described. Objects carry many more, which every write must keep.
import type { Kind, KubeObject, StringMap, TextMatch } from "@slipway/resources";

export interface IstioDestination {
  readonly host: string;
  readonly subset?: string | undefined;
  readonly port?: { readonly number?: number } | undefined;
}

export interface IstioBackend {
  readonly destination: IstioDestination;
  readonly weight?: number;
}

export interface IstioRoute {
  readonly route?: readonly IstioBackend[];
}

type TextMatches = Readonly<Record<string, TextMatch | undefined>>;

export interface IstioHttpMatch {
  readonly uri?: TextMatch | undefined;
  readonly ignoreUriCase?: boolean | undefined;
  readonly method?: TextMatch | undefined;
  readonly scheme?: TextMatch;
  readonly authority?: TextMatch;
  readonly headers?: TextMatches | undefined;
  readonly withoutHeaders?: TextMatches;
  readonly queryParams?: TextMatches;
  readonly sourceNamespace?: string | undefined;
}

interface Percentage {
  readonly value: number;
}

export interface IstioHttpRoute extends IstioRoute {
  readonly name?: string;
  readonly match?: readonly IstioHttpMatch[];
  readonly rewrite?: { readonly uri?: string };
  readonly delegate?: { readonly name: string; readonly namespace?: string };
  readonly mirror?: IstioDestination;
  readonly mirrorPercentage?: Percentage;
  readonly mirrorPercent?: number;
  readonly mirrors?: readonly { readonly destination: IstioDestination; readonly percentage?: Percentage }[];
}

/** A TLS or TCP route. */
export interface IstioStreamRoute extends IstioRoute {
  readonly match?: readonly { readonly port?: number; readonly sniHosts?: readonly string[] }[];
}

export interface VirtualService extends KubeObject {
  readonly spec?: {
    readonly hosts?: readonly string[];
    readonly gateways?: readonly string[];
    readonly http?: readonly IstioHttpRoute[] | undefined;
    readonly tls?: readonly IstioStreamRoute[] | undefined;
    readonly tcp?: readonly IstioStreamRoute[] | undefined;
  };
}

export interface DestinationRule extends KubeObject {
  readonly spec?: {
    readonly host: string;
    readonly subsets?: readonly { readonly name: string; readonly labels?: StringMap }[];
  };
}

const istio = {
  group: "networking.istio.io",
  version: "v1",
  otherVersions: ["v1beta1", "v1alpha3"],
  namespaced: true,
};

export const VirtualService: Kind<VirtualService> = {
  ...istio,
  kind: "VirtualService",
  plural: "virtualservices",
};
export const DestinationRule: Kind<DestinationRule> = {
  ...istio,
  kind: "DestinationRule",
  plural: "destinationrules",
};
