import type { Reader } from "@slipway/cluster";
import { isPodActive, isPodReady, keyOf, Pod, POD_HASH_LABEL, Service } from "@slipway/resources";
import { type Router, RouterConfigError, type Split } from "../router.ts";
import { requireCarried } from "../shared/managed-route.ts";
import { entriesOf, requireEntries, requireObject } from "../shared/settings.ts";
import { weightCleanup } from "./cleanup.ts";
import { serviceAt } from "./hosts.ts";
import { DestinationRule, VirtualService } from "./kinds.ts";
import { locate, schema, selectionsIn, settingsOf, usesIstioSubsets } from "./settings.ts";
import {
  isStablePinned,
  RULE_FIELD,
  selectorsOf,
  subsetCleanup,
  type Subsets,
  withSubsets,
} from "./subsets.ts";
import { planVirtualService, type Selected } from "./virtual-service.ts";

/** `traffic` may not read Secrets, so it cannot tell whether one has this label. */
const OWN_CLUSTER_ONLY = " of this cluster (istio.argoproj.io/primary-cluster is not supported)";

export const istio: Router = {
  name: "istio",
  schema,
  features: ["setHeaderRoute", "setMirrorRoute", "experiment weights", "pingPong"],
  kinds: [VirtualService, DestinationRule].map((kind) => ({ kind, writes: ["patch"] })),
  cleanup: [subsetCleanup, weightCleanup],
  selectsPods: usesIstioSubsets,

  targets(routing, { namespace }) {
    const rule = settingsOf(routing)?.destinationRule;
    return [
      ...entriesOf(selectionsIn(routing)).map(({ value }) => ({
        kind: VirtualService,
        ...locate(value, namespace),
      })),
      // A header or mirror route must make way for the routes of other VirtualServices.
      ...(routing.managedRoutes?.length ? [{ kind: VirtualService, namespace }] : []),
      ...(rule
        ? [
            { kind: DestinationRule, namespace, name: rule.name },
            { kind: Service, namespace },
          ]
        : []),
    ];
  },

  async plan(split, reader) {
    const selected = await readVirtualServices(split, reader);
    const subsets = await readSubsets(split, reader);
    const experiments = await Promise.all(
      split.additional.map(({ serviceName: name }) =>
        reader.get(Service, { namespace: split.namespace, name }),
      ),
    );
    const related = {
      rule: subsets?.rule,
      experiments: experiments.filter((service) => service !== undefined),
      virtualServices: split.managedRoutes.length > 0 ? await reader.list(VirtualService, {}) : [],
    };

    const plans = selected.map((each) => planVirtualService(split, each, related));
    const [managed] = split.routing.managedRoutes ?? [];
    if (split.managedRoutes.length > 0 && !plans.some(({ carriesHttp }) => carriesHttp))
      throw new RouterConfigError(
        "managedRoutes",
        managed?.name,
        "header and mirror routes need a weighted HTTP route",
      );
    requireCarried(
      split.managedRoutes,
      plans.flatMap(({ inPlace }) => inPlace),
    );
    const changes = plans.flatMap((plan) => plan.changes);
    if (subsets === undefined) return { changes };
    return { changes: withSubsets(split, subsets, changes), selectors: selectorsOf(subsets) };
  },
};

async function readVirtualServices({ routing, namespace }: Split, reader: Reader): Promise<Selected[]> {
  const found = new Map<string, Selected>();
  for (const selection of requireEntries(selectionsIn(routing))) {
    const ref = locate(selection.value, namespace);
    const earlier = found.get(keyOf(ref));
    found.set(keyOf(ref), {
      virtualService: await requireObject(
        reader,
        VirtualService,
        ref,
        `${selection.field}.name`,
        OWN_CLUSTER_ONLY,
      ),
      selections: earlier ? [...earlier.selections, selection] : [selection],
    });
  }
  return [...found.values()];
}

async function readSubsets(
  { routing, namespace, stable }: Split,
  reader: Reader,
): Promise<Subsets | undefined> {
  const names = settingsOf(routing)?.destinationRule;
  if (names === undefined) return undefined;
  const rule = await requireObject(reader, DestinationRule, { namespace, name: names.name }, RULE_FIELD);
  const pods = isStablePinned({ names, rule })
    ? undefined
    : await reader.list(Pod, {
        namespace,
        selector: { matchLabels: { [POD_HASH_LABEL]: stable.podTemplateHash } },
      });
  const host = serviceAt(rule.spec?.host ?? "", namespace);
  const service = host?.name && host.namespace === namespace ? await reader.get(Service, host) : undefined;
  return {
    names,
    rule,
    service,
    readyStablePods: pods?.filter((pod) => isPodActive(pod) && isPodReady(pod)).length,
  };
}
