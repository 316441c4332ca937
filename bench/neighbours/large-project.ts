// A Project with many Stages and much Freight, for the cost of a Promotion and as a disturbance.
import type { KubeClient } from "@slipway/kube";
import {
  Freight,
  KARGO,
  keyOf,
  Namespace,
  ProjectConfig,
  Promotion,
  Stage,
  timestamp,
} from "@slipway/resources";
import { freightId } from "../../services/stages/src/model/freight-identity.ts";
import { Follower } from "../follower.ts";
import { forEach, namesOf } from "../workloads.ts";

const origin = { kind: "Warehouse", name: "app" } as const;
const promotionTemplate = { spec: { steps: [{ uses: "compose-output", config: { done: true } }] } };

/**
 * Half of the Stages take Freight straight from the Warehouse, and the rest fan out from the first of them. Only
 * `auto`, which follows that first Stage too, is promoted to automatically.
 */
export class LargeProject {
  readonly namespace: string;
  readonly direct: readonly string[];
  readonly #downstream: readonly string[];
  readonly #client: KubeClient;
  readonly #stages: Follower<Stage>;
  readonly #freight: string[] = [];
  #promotions = 0;

  constructor(client: KubeClient, namespace: string, stages: number) {
    this.#client = client;
    this.namespace = namespace;
    this.direct = namesOf(stages / 2 + 1, "direct");
    this.#downstream = ["auto", ...namesOf(stages / 2 - 2, "downstream")];
    this.#stages = new Follower(client, Stage);
  }

  async create(freight: number): Promise<void> {
    const [client, namespace] = [this.#client, this.namespace];
    await client.create(Namespace, { metadata: { name: namespace, labels: { [KARGO.project]: "true" } } });
    const promotionPolicies = [{ stageSelector: { name: "auto" }, autoPromotionEnabled: true }];
    await client.create(ProjectConfig, {
      metadata: { namespace, name: namespace },
      spec: { promotionPolicies },
    });
    const startedAt = Date.now() - freight * 1000;
    const made = await forEach([...namesOf(freight, "build").entries()], ([index, alias]) => {
      const contents = { images: [{ repoURL: "registry.test/app", tag: alias }] };
      const metadata = { namespace, name: freightId(origin, contents), labels: { [KARGO.alias]: alias } };
      return client.create(Freight, {
        metadata,
        origin,
        alias,
        discoveredAt: timestamp(startedAt + index * 1000),
        ...contents,
      });
    });
    this.#freight.push(...made.map(({ metadata }) => metadata.name));
    await forEach([...this.direct, ...this.#downstream], async (name) => {
      const sources = this.direct.includes(name) ? { direct: true } : { stages: this.direct.slice(0, 1) };
      const spec = { requestedFreight: [{ origin, sources }], promotionTemplate };
      await client.create(Stage, { metadata: { namespace, name }, spec });
      await this.#stages.until(keyOf({ namespace, name }), ({ status }) => status !== undefined);
    });
  }

  /** Promotes the Freight of this number by hand. Higher numbers are newer. Resolves once it is verified there. */
  async promote(stage: string, number: number): Promise<void> {
    const metadata = { namespace: this.namespace, name: `by-hand-${this.#promotions++}` };
    await this.#client.create(Promotion, { metadata, spec: { stage, freight: this.#freight[number] ?? "" } });
    await this.#stages.until(
      keyOf({ ...metadata, name: stage }),
      ({ status }) => status?.lastPromotion?.name === metadata.name,
    );
    await this.verified(stage, number);
  }

  async verified(stage: string, number: number): Promise<void> {
    const { status } = await this.#stages.until(
      keyOf({ namespace: this.namespace, name: stage }),
      (each) => each.status?.lastPromotion?.freight?.name === this.#freight[number],
    );
    const ready = status?.conditions?.find(({ type }) => type === "Ready");
    if (ready?.status !== "True") throw new Error(`the Stage ${stage} is not ready: ${ready?.message}`);
  }

  stop(): void {
    this.#stages.stop();
  }
}
