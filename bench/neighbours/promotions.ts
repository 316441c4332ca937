// Loads that one team's Promotions make.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { Freight, KARGO, keyOf, Namespace, Promotion, type PromotionStep, Stage } from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { readPlan } from "../../packages/sandbox/src/cluster/plan.ts";
import { processSpecs, specsNamed } from "../../packages/sandbox/src/cluster/processes.ts";
import { freightId } from "../../services/stages/src/model/freight-identity.ts";
import { isFinished } from "../../services/stages/src/reconcilers/promotions/phase.ts";
import { Follower } from "../follower.ts";
import { CLI } from "../sandbox.ts";
import { median, timed } from "../statistics.ts";
import { namesOf } from "../workloads.ts";
import type { Disturbance, Load } from "./disturbance.ts";
import { restartOnSmallDisk } from "./small-disk.ts";

const origin = { kind: "Warehouse", name: "app" } as const;
const contents = { images: [{ repoURL: "registry.test/app", tag: "1" }] };
const FREIGHT = freightId(origin, contents);

export const largeYaml = yamlLoad("largeYaml", { mebibytes: 3.9, updates: 1 });
export const manyYamlUpdates = yamlLoad("manyYamlUpdates", { mebibytes: 1, updates: 20 });

export const manySteps: Disturbance = {
  name: "manySteps",
  async prepare({ client }) {
    const steps = namesOf(200).map((name) => ({ uses: "compose-output", config: { name } }));
    return repeating(await Pipeline.create(client, "many-steps", steps));
  },
};

/** A Promotion waits, and is polled each second, while the tmpfs that is the work directory has no room. */
export const fullWorkDir: Disturbance = {
  name: "fullWorkDir",
  async prepare(sandbox) {
    const layout = layoutOf(sandbox.dir);
    const [stages] = specsNamed("stages", processSpecs(layout, readPlan(layout), [process.execPath, CLI]));
    if (stages === undefined) throw new Error("the sandbox has no stages service");
    const fill = await restartOnSmallDisk(sandbox.dir, stages);
    await sandbox.caughtUp(["stages"]);
    const waiter = await waitingPromotion(sandbox.client, "full-work-dir");
    return {
      start: () => (fill(), waiter.start()),
      async stop() {
        const report = await waiter.stop();
        await sandbox.kill("stages");
        await sandbox.start("stages");
        await sandbox.caughtUp(["stages"]);
        return report;
      },
    };
  },
};

/** One Project updates a file again and again, while another's Promotion waits after a POST. */
function yamlLoad(name: string, size: { readonly mebibytes: number; readonly updates: number }): Disturbance {
  return {
    name,
    async prepare({ client }) {
      const git = await startGitServer({ anonymous: true });
      const entry = (key: string): string => `${key.padEnd(10, "x")}:\n  image: web\n  tag: v1\n`;
      const keys = namesOf(Math.floor((size.mebibytes * 2 ** 20) / entry("").length));
      const { url } = await git.createRepository("values", { "values.yaml": keys.map(entry).join("") });
      const updates = keys
        .slice(-size.updates)
        .map((key) => ({ key: `${key.padEnd(10, "x")}.tag`, value: "v2" }));
      const updater = repeating(
        await Pipeline.create(client, name.toLowerCase(), [
          { uses: "git-clone", config: { repoURL: url, checkout: [{ path: "src" }] } },
          { uses: "yaml-update", config: { path: "src/values.yaml", updates } },
        ]),
      );
      const waiter = await waitingPromotion(client, `${name.toLowerCase()}-neighbour`);
      return {
        start: () => waiter.start().then(() => updater.start()),
        async stop() {
          const report = { ...(await updater.stop()), ...(await waiter.stop()) };
          await git.close();
          return report;
        },
      };
    },
  };
}

/** Promotes again as soon as the last Promotion has succeeded. */
function repeating(pipeline: Pipeline): Load {
  const stopped = new AbortController();
  const times: number[] = [];
  async function repeat(): Promise<void> {
    while (!stopped.signal.aborted)
      times.push(await timed(async () => pipeline.succeeded(await pipeline.promote())));
  }
  let running: Promise<unknown> | undefined;
  return {
    async start() {
      running = repeat().catch((error: unknown) => error);
    },
    async stop() {
      stopped.abort();
      const error = await running;
      await pipeline.remove();
      if (error) throw error;
      return { figures: { promotionMs: median(times) } };
    },
  };
}

/** It sends one POST, and then waits until the load is stopped. */
async function waitingPromotion(client: KubeClient, namespace: string): Promise<Load> {
  const stopped = new AbortController();
  let posts = 0;
  const server = createServer(({ method }, response) => {
    if (method === "POST") posts++;
    response.writeHead(method === "POST" || stopped.signal.aborted ? 200 : 202).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const pipeline = await Pipeline.create(client, namespace, [
    { uses: "http", config: { url, method: "POST" } },
    { uses: "http", config: { url, successExpression: "response.status == 200" } },
  ]);

  async function pollUntilStopped(promotion: Promotion): Promise<Promotion> {
    do {
      await sleep(1000, stopped.signal);
      const annotations = { [KARGO.refresh]: `${performance.now()}` };
      await client.patch(Promotion, promotion.metadata, { metadata: { annotations } });
    } while (!stopped.signal.aborted);
    return promotion;
  }
  let polling: Promise<Promotion> | undefined;
  return {
    async start() {
      const promotion = await pipeline.promote();
      await pipeline.promotions.until(keyOf(promotion.metadata), ({ status }) => Boolean(status?.message));
      polling = pollUntilStopped(promotion);
    },
    async stop() {
      stopped.abort();
      if (polling) await pipeline.succeeded(await polling);
      await pipeline.remove();
      server.close().closeAllConnections();
      return { repeatedRequests: posts - 1 };
    },
  };
}

/** A Project's namespace, with one piece of Freight and one Stage. */
class Pipeline {
  readonly promotions: Follower<Promotion>;
  readonly #client: KubeClient;
  readonly #namespace: string;
  #count = 0;

  constructor(client: KubeClient, namespace: string) {
    this.promotions = new Follower(client, Promotion);
    this.#client = client;
    this.#namespace = namespace;
  }

  static async create(client: KubeClient, namespace: string, steps: PromotionStep[]): Promise<Pipeline> {
    await client.create(Namespace, { metadata: { name: namespace, labels: { [KARGO.project]: "true" } } });
    await client.create(Freight, { metadata: { namespace, name: FREIGHT }, origin, ...contents });
    await client.create(Stage, {
      metadata: { namespace, name: "test" },
      spec: {
        requestedFreight: [{ origin, sources: { direct: true } }],
        promotionTemplate: { spec: { steps } },
      },
    });
    return new Pipeline(client, namespace);
  }

  promote(): Promise<Promotion> {
    const metadata = { namespace: this.#namespace, name: `load-${this.#count++}` };
    return this.#client.create(Promotion, { metadata, spec: { stage: "test", freight: FREIGHT } });
  }

  async succeeded({ metadata }: Promotion): Promise<void> {
    const { status } = await this.promotions.until(keyOf(metadata), isFinished);
    if (status?.phase !== "Succeeded")
      throw new Error(`${keyOf(metadata)} ended ${status?.phase}: ${status?.message}`);
  }

  /** Its Promotions go with it. */
  async remove(): Promise<void> {
    this.promotions.stop();
    await this.#client.delete(Stage, { namespace: this.#namespace, name: "test" });
  }
}
