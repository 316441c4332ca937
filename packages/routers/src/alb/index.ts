// The AWS Load Balancer Controller reads a path's backends from an annotation that is named like its Service.
import { Ingress } from "@slipway/resources";
import { type Router, ROUTING_FIELD } from "../router.ts";
import { entriesOf, requireEntries, requireObject } from "../shared/settings.ts";
import { albCleanup } from "./annotations.ts";
import { planIngress } from "./plan.ts";
import { albIngresses, schema, settingsOf } from "./settings.ts";

export const alb: Router = {
  name: "alb",
  schema,
  features: ["setHeaderRoute", "experiment weights", "pingPong"],
  prefersPingPong: true,
  kinds: [{ kind: Ingress, writes: ["patch"] }],
  cleanup: [albCleanup],

  *validate(_rollout, { pingPong, trafficRouting }) {
    // The action would otherwise be named for the stable Service, which changes at each promotion.
    const field = `${ROUTING_FIELD}.alb.rootService`;
    if (pingPong && !settingsOf(trafficRouting)?.rootService)
      yield { field, detail: `Rollout has missing field '.${field}'` };
  },

  *validateStep(path, { setHeaderRoute }) {
    for (const [index, { headerValue: value }] of (setHeaderRoute?.match ?? []).entries()) {
      const field = `${path}.setHeaderRoute.match[${index}].headerValue`;
      if (value.exact === undefined) yield { field, value, detail: "ALB supports only exact" };
    }
  },

  targets: (routing, { namespace }) =>
    entriesOf(albIngresses(routing)).map(({ value: name }) => ({ kind: Ingress, namespace, name })),

  async plan(split, reader) {
    const { namespace, routing } = split;
    const changes = await Promise.all(
      requireEntries(albIngresses(routing)).map(async ({ field, value: name }) =>
        planIngress(split, await requireObject(reader, Ingress, { namespace, name }, field), field),
      ),
    );
    return { changes: changes.flat() };
  },
};
