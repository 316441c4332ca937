// Splits the traffic of a plain Service. The Service selects a label, which is moved between running pods.
import type { Index, Reader } from "@slipway/cluster";
import { isPodActive, keyOf, type Kind, Pod, RoutedPod, Service, TRAFFIC_LABEL } from "@slipway/resources";
import { Endpoints, slicesOf } from "../pods/endpoints.ts";
import { rolloutStemOf, stemsOf } from "../pods/rollout-name.ts";
import { type Router, RouterConfigError, type Split } from "../router.ts";
import { selectorOf } from "../shared/selectors.ts";
import { areEnough, planLabels } from "./plan.ts";
import { selectorCleanup } from "./selector.ts";
import { POD_LABELS_PLUGIN, SERVICE_FIELD, settingsIn } from "./settings.ts";
import { validate } from "./validate.ts";

const byRollout: Index<Pod> = (pod) => {
  const name = rolloutStemOf(pod);
  return name === undefined ? [] : [keyOf({ ...pod.metadata, name })];
};

export const podLabels: Router = {
  name: POD_LABELS_PLUGIN,
  features: ["maxTrafficWeight"],
  kinds: [],
  cleanup: [selectorCleanup],
  selectsPods: () => true,
  validate,

  targets(routing, { namespace }) {
    const name = settingsIn(routing)?.service;
    return name === undefined ? [] : [{ kind: Service, namespace, name }];
  },

  async plan(split, reader) {
    const name = settingsIn(split.routing)?.service;
    if (name === undefined) throw new RouterConfigError(SERVICE_FIELD, "", "must name a Service");
    const service = await reader.get(Service, { namespace: split.namespace, name });
    if (service === undefined)
      throw new RouterConfigError(SERVICE_FIELD, name, `Service "${name}" not found`);
    const [labelled, slices] = await Promise.all([
      podsBehind(RoutedPod, service, split, reader),
      slicesOf(reader, service),
    ]);
    const endpoints = new Endpoints(slices);
    const pods = areEnough(split, { service, pods: labelled, endpoints })
      ? labelled
      : await podsBehind(Pod, service, split, reader);
    const plan = planLabels(split, { service, pods, endpoints });
    return { ...plan, selectors: [selectorOf(service)] };
  },
};

/** The Rollout's active pods that match the Service's selector, ignoring the traffic label. */
async function podsBehind(
  kind: Kind<Pod>,
  service: Service,
  { namespace, owner }: Split,
  reader: Reader,
): Promise<Pod[]> {
  const { [TRAFFIC_LABEL]: _, ...matchLabels } = service.spec.selector ?? {};
  const pods = await reader.list(kind, {
    namespace,
    where: { index: byRollout, values: stemsOf(owner.name).map((name) => keyOf({ namespace, name })) },
    selector: { matchLabels },
  });
  return pods.filter(isPodActive);
}
