// Chooses how the Deployment's requests are split between two revisions.
import { type CanaryStrategy, Service, TRAFFIC_LABEL } from "@slipway/resources";
import { serviceName } from "@slipway/resources/generated-names";
import { POD_LABELS_PLUGIN } from "@slipway/routers";
import type { App } from "./app.ts";
import { type Document, freeName, keysOf, metadataBeside } from "./document.ts";
import { allOf } from "./kinds.ts";
import { gatewayRouting } from "./routers/gateway-api.ts";
import { ingressRouting } from "./routers/ingress.ts";
import { istioRouting } from "./routers/istio.ts";
import type { Split } from "./routers/routing.ts";

export interface Traffic {
  readonly strategy: Pick<CanaryStrategy, "stableService" | "canaryService" | "trafficRouting">;
  readonly documents: readonly Document[];
  readonly notes: readonly string[];
}

const ROUTERS = [ingressRouting, gatewayRouting, istioRouting];
/** These say which tool deploys an object, which is not known for a new one. */
const OF_THE_DEPLOYER = /^(app\.kubernetes\.io\/managed-by|helm\.sh\/.*|.*\.fluxcd\.io\/.*)$/;
/** These tell a scraper or a load balancer how to talk to the pods. */
const ABOUT_THE_BACKEND =
  /^(prometheus\.io\/|(alb|traefik)\.ingress\.kubernetes\.io\/|cloud\.google\.com\/app-protocols$)/;

export function planTraffic({ services, otherServices, neighbours }: App): Traffic {
  const options = services.map((stable) => {
    const canary = freeName(`${stable.metadata.name}-canary`, allOf(Service, neighbours), serviceName);
    const split = { stable, canary, neighbours };
    return { split, routed: byRouters(split) };
  });
  const chosen = options.find(({ routed }) => routed) ?? options[0];
  const traffic = chosen?.routed ?? (chosen ? byPodLabels(chosen.split) : byPodCounts());
  const others = [
    ...otherServices,
    ...options
      .filter((each) => each !== chosen)
      .map(({ split }) => ({ name: split.stable.metadata.name, sharedWith: undefined })),
  ];
  const notes = others.map(
    ({ name, sharedWith }) =>
      `Service ${name} is left as it is${sharedWith ? `, because it also selects the pods of ${sharedWith}` : ""}. ` +
      "It reaches every ready pod, so during a release it reaches the canary too.",
  );
  return { ...traffic, notes: [...traffic.notes, ...notes] };
}

function byRouters(split: Split): Traffic | undefined {
  const routings = ROUTERS.map((router) => router(split));
  const settings = routings.flatMap((routing) => routing.settings ?? []);
  if (settings.length === 0) return undefined;

  const { name, labels, annotations } = split.stable.metadata;
  // The stable Service will leave the canary's pods out, so whatever scrapes its endpoints must find this one too.
  const metadata = metadataBeside(
    split.stable,
    split.canary,
    keysOf(labels, (key) => !OF_THE_DEPLOYER.test(key)),
    keysOf(annotations, (key) => ABOUT_THE_BACKEND.test(key)),
  );
  return {
    strategy: {
      stableService: name,
      canaryService: split.canary,
      trafficRouting: Object.assign({}, ...settings) as CanaryStrategy["trafficRouting"],
    },
    documents: [
      canaryService(
        split,
        metadata,
        routings.some(({ needsNodePort }) => needsNodePort),
      ),
      ...routings.flatMap(({ documents }) => documents),
    ],
    notes: [
      `Requests to Service ${name} are split by ${routings.flatMap(({ carriers }) => carriers).join(" and ")}. ` +
        "Requests that reach it in any other way go to the stable revision, so the canary may get less than its weight.",
      ...routings.flatMap(({ unweighted }) => unweighted).map((what) => `Slipway sets no weight on ${what}.`),
    ],
  };
}

function byPodLabels(split: Split): Traffic {
  const { name } = split.stable.metadata;
  const unweighted = ROUTERS.flatMap((router) => router(split).unweighted);
  return {
    strategy: {
      canaryService: split.canary,
      trafficRouting: { plugins: { [POD_LABELS_PLUGIN]: { service: name, manageSelector: true } } },
    },
    documents: [canaryService(split, metadataBeside(split.stable, split.canary))],
    notes: [
      `Requests to Service ${name} are split by pod labels. Slipway adds ${TRAFFIC_LABEL}=enabled to its selector ` +
        "once the Rollout's pods are ready.",
      ...unweighted.map(
        (what) => `Slipway sets no weight on ${what}, but its requests follow the pod labels too.`,
      ),
    ],
  };
}

function byPodCounts(): Traffic {
  return {
    strategy: {},
    documents: [],
    notes: ["No Service selects these pods alone, so the canary's weight is its share of the pods."],
  };
}

/** It is internal unless a router needs otherwise, so that a copy of a LoadBalancer or a NodePort exposes nothing. */
function canaryService(
  { stable: { spec } }: Split,
  metadata: Document["object"]["metadata"],
  needsNodePort = false,
): Document {
  const { selector, ports, sessionAffinity = "None", sessionAffinityConfig, clusterIP } = spec;
  return {
    comment: "New: reaches the canary's pods. Slipway adds their revision to its selector.",
    object: {
      apiVersion: "v1",
      kind: Service.kind,
      metadata,
      spec: {
        ...(needsNodePort && { type: "NodePort", externalTrafficPolicy: spec.externalTrafficPolicy }),
        ...(clusterIP === "None" && { clusterIP }),
        selector,
        ports: ports?.map((port) => ({ ...port, nodePort: undefined })),
        ...(sessionAffinity !== "None" && { sessionAffinity, sessionAffinityConfig }),
      },
    },
  };
}
