import { ApiError, mergePatch } from "@slipway/kube";
import { Freight, isDeleting, keyOf, Namespace, namespaceOf, refOf, Warehouse } from "@slipway/resources";
import type { Controller, ControllerPass, Reconciled, Wake } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { credentialFinder } from "../../clients/credentials/find.ts";
import { eventAnnotations } from "../../model/event-annotations.ts";
import { membershipError } from "../projects/membership.ts";
import { isInShard } from "../../model/shard.ts";
import { discover } from "./discover.ts";
import { Discoveries } from "./discoveries.ts";
import { type Observed, type Plan, plan } from "./plan.ts";

export class WarehouseController implements Controller {
  readonly kind = Warehouse;
  readonly dependsOn = [Warehouse, Freight, Namespace];
  readonly worksWithoutBus = false;
  readonly concurrency = 4;
  readonly #context: StagesContext;
  readonly #discoveries = new Discoveries((key) => this.#wake(key));
  #wake: Wake = () => {};

  constructor(context: StagesContext) {
    this.#context = context;
  }

  forget(key: string): void {
    this.#discoveries.forget(key);
  }

  watch(wake: Wake): void {
    const { cluster } = this.#context;
    this.#wake = wake;
    cluster.onChange(Namespace, ({ object }) => {
      for (const { metadata } of cluster.peek(Warehouse, { namespace: object.metadata.name }))
        wake(keyOf(metadata));
    });
  }

  async reconcile(key: string, pass: ControllerPass): Promise<Reconciled> {
    if (!this.#context.cluster.isFresh(this.dependsOn)) return {};
    const observed = await this.#observe(key);
    if (observed === undefined) {
      this.#discoveries.forget(key);
      return {};
    }
    try {
      return await this.#execute(observed, plan(observed, Date.now()), pass);
    } catch (error) {
      if (error instanceof RefusedFreight)
        return this.#execute(observed, plan({ ...observed, refusal: error.message }, Date.now()), pass);
      if (!isRefusal(error) || observed.discovery?.state !== "found") throw error;
      this.#discoveries.reject(key, `what was found cannot be stored: ${error.message}`);
      return {};
    }
  }

  async #observe(key: string): Promise<Observed | undefined> {
    const { cluster, scope } = this.#context;
    const ref = refOf(key);
    const cached = await cluster.get(Warehouse, ref);
    const discovery = cached && this.#discoveries.latest(key, revisionOf(cached));
    const hasFound = discovery?.state === "found";
    // No guard on the Warehouse covers the creation of Freight, so the spec must be confirmed first.
    const warehouse = hasFound ? await cluster.refresh(Warehouse, ref) : cached;
    if (warehouse === undefined || isDeleting(warehouse) || !isInShard(warehouse, scope)) return undefined;
    return {
      warehouse,
      discovery: discovery?.revision === revisionOf(warehouse) ? discovery : undefined,
      membershipError: await membershipError(ref.namespace, cluster),
      freight: hasFound ? await cluster.list(Freight, { namespace: ref.namespace }) : [],
    };
  }

  async #execute(
    { warehouse, discovery }: Observed,
    planned: Plan,
    pass: ControllerPass,
  ): Promise<Reconciled> {
    const { signal, log } = pass;
    if (planned.create) await this.#createFreight(planned.create, pass);

    const status = mergePatch(warehouse.status, planned.status);
    if (status) {
      await this.#context.cluster.patch(Warehouse, warehouse, { status }, { subresource: "status", signal });
      if (discovery?.state === "failed") log.warn({ cause: discovery.message }, "the discovery failed");
    }
    if (discovery?.state === "found") this.#discoveries.forget(keyOf(warehouse.metadata));
    if (planned.discover) this.#startDiscovery(warehouse, planned.discover, signal);
    return { wakeAt: planned.wakeAt, wrote: status !== undefined };
  }

  async #createFreight(draft: NonNullable<Plan["create"]>, { signal, log }: ControllerPass): Promise<void> {
    const { cluster, events } = this.#context;
    const freight = await cluster.create(Freight, draft, { signal }).catch((cause: unknown) => {
      throw isRefusal(cause) ? new RefusedFreight(cause.message, { cause }) : cause;
    });
    const { alias = "", metadata, origin } = freight;
    log.info({ freight: metadata.name, alias }, "created Freight");
    events.record(freight, {
      type: "Normal",
      reason: "FreightCreated",
      message: `Warehouse ${origin.name} created Freight ${alias}`,
      annotations: eventAnnotations({
        project: namespaceOf(freight),
        "freight-name": metadata.name,
        "freight-alias": alias,
      }),
    });
  }

  #startDiscovery(warehouse: Warehouse, wanted: NonNullable<Plan["discover"]>, owned: AbortSignal): void {
    const { parsed, refresh, before } = wanted;
    const project = namespaceOf(warehouse);
    const { workDir } = this.#context.settings;
    const findCredential = credentialFinder(this.#context, project);
    this.#discoveries.start(
      keyOf(warehouse.metadata),
      {
        revision: revisionOf(warehouse),
        refresh,
        intervalMs: parsed.intervalMs,
        run: (signal) => discover(parsed, { project, findCredential, before, workDir, signal }),
      },
      owned,
    );
  }
}

function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && [400, 403, 413, 422].includes(error.status);
}

class RefusedFreight extends Error {
  override readonly name = "RefusedFreight";
}

function revisionOf({ metadata }: Warehouse): string {
  return `${metadata.uid}/${metadata.generation}`;
}
