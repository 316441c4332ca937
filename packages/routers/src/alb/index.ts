// The AWS Load Balancer Controller reads a path's backends from an annotation that is named like its Service.
import type { Reader } from "@slipway/cluster";
import { Ingress, Service } from "@slipway/resources";
import { progressOf, type Router, ROUTING_FIELD, type Split } from "../router.ts";
import { entriesOf, requireEntries, requireObject } from "../shared/settings.ts";
import { albCleanup } from "./annotations.ts";
import { headerRouteErrors } from "./header-rules.ts";
import type { Pacing } from "./aws.ts";
import type { Backends } from "./hold.ts";
import { awaitedServices, planIngress } from "./plan.ts";
import { forwardingOf, requireSameLogin, type Site, siteOf } from "./rules.ts";
import { albIngresses, schema, settingsOf } from "./settings.ts";
import { TargetGroupBinding } from "./switch.ts";
import { hasEndpoints, readyPodsOf } from "./targets.ts";

export const alb: Router = {
  name: "alb",
  schema,
  features: ["setHeaderRoute", "experiment weights", "pingPong"],
  prefersPingPong: true,
  kinds: [
    { kind: Ingress, writes: ["patch"] },
    { kind: TargetGroupBinding, writes: [] },
  ],
  cleanup: [albCleanup],

  *validate(_rollout, { pingPong, trafficRouting }) {
    // The action would otherwise be named for the stable Service, which changes at each promotion.
    const field = `${ROUTING_FIELD}.alb.rootService`;
    if (pingPong && !settingsOf(trafficRouting)?.rootService)
      yield { field, detail: `Rollout has missing field '.${field}'` };
  },

  validateStep: (path, { setHeaderRoute }) => (setHeaderRoute ? headerRouteErrors(path, setHeaderRoute) : []),

  targets: (routing, { namespace }) =>
    entriesOf(albIngresses(routing)).map(({ value: name }) => ({ kind: Ingress, namespace, name })),

  async plan(split, reader, pacing) {
    const { namespace, routing } = split;
    const sites = await Promise.all(
      requireEntries(albIngresses(routing)).map(async ({ field, value: name }) =>
        siteOf(split, await requireObject(reader, Ingress, { namespace, name }, field), field),
      ),
    );
    if (split.managedRoutes.length > 0) {
      const canary = await reader.get(Service, { namespace, name: split.canary.serviceName });
      for (const site of sites) requireSameLogin(site, canary);
    }
    const backends: Backends = pacing ? await backendsOf(split, sites, reader, pacing) : new Map();
    const plans = sites.map((site) => {
      const plan = planIngress(site, backends, pacing);
      return pacing?.aws ? { ...plan, albs: plan.albs ?? [{ ingress: site.ingress.metadata.name }] } : plan;
    });
    const progress = progressOf(plans);
    // The Rollout's status records weights but no header routes, so only this router knows that one may be in effect.
    const mayLinger =
      progress.verified === false && split.canary.weight === 0 && Boolean(routing.managedRoutes?.length);
    return {
      changes: plans.flatMap(({ changes }) => changes),
      ...progress,
      draining: mayLinger ? [split.canary.serviceName] : [],
    };
  },
};

async function backendsOf(
  split: Split,
  sites: readonly Site[],
  reader: Reader,
  { aws }: Pacing,
): Promise<Backends> {
  const found = await Promise.all(
    forwardingOf(split).destinations.map(async ({ serviceName: name, podTemplateHash: hash }) => {
      const service = await reader.get(Service, { namespace: split.namespace, name });
      return { name, hash, service, backend: { hasEndpoints: await hasEndpoints(reader, service) } };
    }),
  );
  const withoutPods = new Map(found.map(({ name, backend }) => [name, backend]));
  const awaited = aws ? sites.flatMap((site) => awaitedServices(site, withoutPods)) : [];
  const backends = found.map(async ({ name, hash, service, backend }) => {
    const pods = awaited.includes(name) ? await readyPodsOf(reader, service, hash) : undefined;
    return [name, { ...backend, pods }] as const;
  });
  return new Map(await Promise.all(backends));
}
