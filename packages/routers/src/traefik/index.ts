import type { Reader } from "@slipway/cluster";
import { POD_HASH_LABEL, Service } from "@slipway/resources";
import { Endpoints, slicesOf } from "../pods/endpoints.ts";
import { allVerified, type Destination, type Router } from "../router.ts";
import { cleanupOf } from "./cleanup.ts";
import { ContainousTraefikService, TraefikService } from "./kinds.ts";
import { type Backend, planTraefik } from "./plan.ts";
import { nameIn, schema, settingError } from "./settings.ts";

/** While a cluster moves from one group to the other, either copy may be the one in use, so both are written. */
const KINDS = [TraefikService, ContainousTraefikService];

export const traefik: Router = {
  name: "traefik",
  schema,
  features: [],
  kinds: KINDS.map((kind) => ({ kind, writes: ["patch"] })),
  cleanup: KINDS.map(cleanupOf),

  targets: (routing, { namespace }) =>
    KINDS.map((kind) => ({ kind, namespace, name: nameIn(routing) ?? "" })),

  async plan(split, reader) {
    const { namespace, routing } = split;
    const name = nameIn(routing);
    const [stable, canary, ...found] = await Promise.all([
      backendOf(split.stable, namespace, reader),
      backendOf(split.canary, namespace, reader),
      ...KINDS.map(async (kind) => ({ kind, object: name && (await reader.get(kind, { namespace, name })) })),
    ]);
    const plans = found.flatMap(({ kind, object }) =>
      object ? [planTraefik(split, kind, object, { stable, canary })] : [],
    );
    if (plans.length === 0) throw settingError(routing, "TraefikService not found");
    return {
      changes: plans.flatMap(({ changes }) => changes),
      verified: allVerified(plans.map(({ verified }) => verified)),
      pending: plans.find(({ pending }) => pending)?.pending,
    };
  },
};

async function backendOf({ serviceName }: Destination, namespace: string, reader: Reader): Promise<Backend> {
  const service = await reader.get(Service, { namespace, name: serviceName });
  return {
    hash: service?.spec.selector?.[POD_HASH_LABEL],
    hasEndpoints: service !== undefined && new Endpoints(await slicesOf(reader, service)).readyCount > 0,
  };
}
