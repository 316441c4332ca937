// Has each of a Rollout's routers plan the routes that its steps will ask for. Nothing is written.
import { type Query, type Reader, satisfies } from "@slipway/cluster";
import {
  apiVersionOf,
  errorAt,
  type Finding,
  type Kind,
  type KubeObject,
  type Ref,
  type RelatedObjects,
  Rollout,
  stringsIn,
} from "@slipway/resources";
import {
  hasBothPairs,
  pingPongPair,
  type Router,
  RouterConfigError,
  routersFor,
  type Split,
  splitFor,
  StaleCacheError,
} from "@slipway/routers";
import { routesAfter } from "../rollouts/canary/managed-routes.ts";
import { canaryOf, maxWeightOf } from "../rollouts/spec.ts";

export async function* routerFindings(rollout: Rollout, related: RelatedObjects): AsyncGenerator<Finding> {
  for (const router of routersFor(canaryOf(rollout)?.trafficRouting)) {
    const { namespace } = rollout.metadata;
    const reader = new LintReader(related, namespace, namespace ?? "default");
    const finding = await firstFinding(router, rollout, related, reader);
    if (finding === undefined) continue;
    if (namespace !== undefined || !(await worksElsewhere(router, rollout, related, reader))) yield finding;
  }
}

/** A Rollout that names no namespace may be meant for one that its routes name, as in `web.shop.svc`. */
async function worksElsewhere(
  router: Router,
  rollout: Rollout,
  related: RelatedObjects,
  { found }: LintReader,
): Promise<boolean> {
  const named = [...stringsIn([canaryOf(rollout)?.trafficRouting, ...found])].flatMap(([path, text]) =>
    path.at(-1) === "namespace" ? text : path.at(-1) === "host" ? (text.split(".")[1] ?? []) : [],
  );
  for (const namespace of new Set(named)) {
    const reader = new LintReader(related, undefined, namespace);
    if ((await firstFinding(router, rollout, related, reader)) === undefined) return true;
  }
  return false;
}

async function firstFinding(
  router: Router,
  rollout: Rollout,
  related: RelatedObjects,
  reader: LintReader,
): Promise<Finding | undefined> {
  const { name, uid } = rollout.metadata;
  // What a router has created belongs to the live Rollout, which a file stands for.
  const live = related.all(Rollout).find(({ metadata }) => metadata.name === name && metadata.uid);
  try {
    for (const split of splitsOf(rollout, reader.namespace, live?.metadata.uid ?? uid))
      await router.plan(splitFor(router, split), reader);
    return undefined;
  } catch (error) {
    if (error instanceof StaleCacheError) return undefined;
    if (!(error instanceof RouterConfigError)) throw error;
    const unseen = reader.unseen(error.value, router);
    return unseen
      ? { severity: "note", field: error.field, message: `${unseen} is not in these files` }
      : errorAt(error.field, error.detail);
  }
}

/** The route before the first step, and after each step that changes it. */
function* splitsOf(rollout: Rollout, namespace: string, uid: string): Generator<Split> {
  const strategy = canaryOf(rollout) ?? {};
  const { steps = [], trafficRouting: routing = {}, stableService, canaryService } = strategy;
  const { metadata, spec, status = {} } = rollout;
  const fixed = { stable: stableService ?? "", canary: canaryService ?? "" };
  const swapping = pingPongPair(strategy, status);
  const [names, pingPong] = hasBothPairs(strategy) ? [fixed, swapping] : [swapping ?? fixed];
  const maxWeight = maxWeightOf(strategy);

  let weight = 0;
  for (const [passed, step] of [undefined, ...steps].entries()) {
    if (step && (step.setWeight ?? step.setHeaderRoute ?? step.setMirrorRoute) === undefined) continue;
    weight = step?.setWeight ?? weight;
    yield {
      namespace,
      owner: {
        apiVersion: apiVersionOf(Rollout),
        kind: Rollout.kind,
        name: metadata.name,
        uid,
        controller: true,
      },
      routing,
      replicas: spec.replicas ?? 1,
      maxWeight,
      dynamicStableScale: strategy.dynamicStableScale ?? false,
      stable: {
        serviceName: names.stable,
        podTemplateHash: status.stableRS ?? "stable",
        weight: maxWeight - weight,
      },
      canary: { serviceName: names.canary, podTemplateHash: "canary", weight },
      additional: [],
      pingPong,
      managedRoutes: routesAfter(steps.slice(0, passed), routing),
    };
  }
}

/** Shows a router the objects as the API server would, and remembers which lookups prove nothing. */
class LintReader implements Reader {
  readonly namespace: string;
  readonly found = new Set<KubeObject>();
  readonly #related: RelatedObjects;
  readonly #written: string | undefined;
  /** The namespace in which each object was found, since a file may name none. */
  readonly #homes = new Map<KubeObject, string>();
  readonly #misses: { kind: Kind; wanted: unknown }[] = [];

  /** `written` is the Rollout's namespace as its manifest has it, and `namespace` is the one to assume. */
  constructor(related: RelatedObjects, written: string | undefined, namespace: string) {
    this.#related = related;
    this.#written = written;
    this.namespace = namespace;
  }

  async get<T extends KubeObject>(kind: Kind<T>, { namespace, name }: Ref): Promise<T | undefined> {
    return (await this.#read(kind, { namespace, filter: ({ metadata }) => metadata.name === name }, name))[0];
  }

  list<T extends KubeObject>(kind: Kind<T>, query: Query<T> = {}): Promise<T[]> {
    return this.#read(kind, query, query.selector);
  }

  /** What a setting's value names, if it was looked for in vain and may yet exist. */
  unseen(value: unknown, { kinds }: Router): string | undefined {
    const misses = this.#misses.filter(({ wanted }) => wanted === value);
    const wasFound = [...this.found].some(
      (object) => object.metadata.name === value && kinds.some(({ kind }) => kind.kind === object.kind),
    );
    const [miss] = wasFound ? [] : misses;
    return miss && `${miss.kind.kind} ${JSON.stringify(value)}`;
  }

  async #read<T extends KubeObject>(kind: Kind<T>, query: Query<T>, wanted: unknown): Promise<T[]> {
    const { namespace } = query;
    const { objects, isComplete } = await this.#related.read(
      kind,
      namespace === this.namespace ? this.#written : namespace,
    );
    const homeOf = (object: T): string =>
      namespace ?? this.#homes.get(object) ?? object.metadata.namespace ?? this.namespace;
    const asStored = (object: T): T => stored(object, kind.namespaced ? homeOf(object) : undefined);
    const matching = objects.filter((object) => satisfies(asStored(object), query));
    for (const object of matching) {
      this.found.add(object);
      this.#homes.set(object, homeOf(object));
    }
    if (matching.length === 0 && !isComplete) this.#misses.push({ kind, wanted });
    return matching.map(asStored);
  }
}

function stored<T extends KubeObject>(object: T, namespace: string | undefined): T {
  const { kind, metadata } = object;
  return { ...object, metadata: { ...metadata, namespace, uid: metadata.uid || `${kind}/${metadata.name}` } };
}
