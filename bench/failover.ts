// How long keys and kinds go without an owner. Each figure is the worst of three, in seconds from the signal.
import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { sleep } from "@slipway/async";
import { Bus, readTopic } from "@slipway/bus";
import { PUBLISHED_KINDS } from "@slipway/install/kinds";
import type { KubeClient } from "@slipway/kube";
import { type Kind, Rollout } from "@slipway/resources";
import { pino } from "pino";
import { type BenchSandbox, inSandbox, until } from "./sandbox.ts";
import { forEach, namesOf, rolloutOf } from "./workloads.ts";

const ROLLOUTS = 150;
const REPLICAS = [1, 2, 3];

export function failover(): Promise<Record<string, number>> {
  return inSandbox(["analysis=3", "gateway=3", "nats=3", "stages=0", "ibu=0"], async (sandbox) => {
    const { env } = sandbox.read();
    await createRollouts(sandbox.client);

    const heartbeats = new Heartbeats(env.NATS_URL);
    const worst = async (service: string, signal: NodeJS.Signals): Promise<number> => {
      let longestMs = 0;
      for (const victim of REPLICAS.map((index) => `${service}-${index}`)) {
        await until("the keys are shared", () =>
          ["analysis", "gateway"].every((each) => isShared(sandbox, each)),
        );
        await heartbeats.steadyAfter(Date.now());
        const sentAt = Date.now();
        process.kill(sandbox.read().processes[victim]?.pid ?? Number.NaN, signal);
        const recoveredAt = await (service === "analysis"
          ? takeover(sandbox, victim)
          : heartbeats.steadyAfter(sentAt));
        console.error(`${signal} to ${victim}: ${recoveredAt - sentAt} ms`);
        longestMs = Math.max(longestMs, recoveredAt - sentAt);
        await sandbox.start(victim);
      }
      return Math.round(longestMs / 100) / 10;
    };
    try {
      return {
        analysisStopped: await worst("analysis", "SIGTERM"),
        analysisKilled: await worst("analysis", "SIGKILL"),
        gatewayStopped: await worst("gateway", "SIGTERM"),
        gatewayKilled: await worst("gateway", "SIGKILL"),
        natsKilled: await worst("nats", "SIGKILL"),
      };
    } finally {
      heartbeats.stop();
    }
  });
}

async function createRollouts(client: KubeClient): Promise<void> {
  await forEach(namesOf(ROLLOUTS), (name) => client.create(Rollout, rolloutOf("default", name, 1)));
  await until("the Rollouts are healthy", async () => {
    await sleep(1000, undefined);
    return (await client.list(Rollout)).every(({ status }) => status?.phase === "Healthy");
  });
}

/** From each replica's log: its share, and since when it has had it. */
function sharesOf(sandbox: BenchSandbox, names: readonly string[]): { share: number; at: number }[] {
  return names.map((name) => {
    const lines = readFileSync(sandbox.read().processes[name]?.log ?? "", "utf8")
      .split("\n")
      .slice(0, -1);
    const last =
      lines.findLast((line) => line.includes('"share"') || line.includes('"msg":"started"')) ?? "{}";
    const { share = 0, time = "" } = JSON.parse(last) as { share?: number; time?: string };
    return { share, at: Date.parse(time) };
  });
}

function isShared(sandbox: BenchSandbox, service: string): boolean {
  return sharesOf(
    sandbox,
    REPLICAS.map((index) => `${service}-${index}`),
  ).every(({ share }) => share > 0.32 && share < 0.34);
}

async function takeover(sandbox: BenchSandbox, victim: string): Promise<number> {
  const others = REPLICAS.map((index) => `analysis-${index}`).filter((name) => name !== victim);
  await until("the others have its keys", () =>
    sharesOf(sandbox, others).every(({ share }) => share === 0.5),
  );
  return Math.max(...sharesOf(sandbox, others).map(({ at }) => at));
}

/** Follows every kind as a service does. */
class Heartbeats {
  readonly #running = new AbortController();
  /** When each kind's present run of heartbeats began, with one publisher and no gap, and when it was last heard. */
  readonly #runs = new Map<Kind, { listing: string; since: number; last: number }>();

  constructor(urls: string) {
    const bus = new Bus();
    setMaxListeners(0, this.#running.signal);
    void bus.run({ urls }, "bench", pino({ level: "silent" }), this.#running.signal);
    for (const kind of PUBLISHED_KINDS) void this.#follow(bus, kind);
  }

  /** When the last kind came back. It waits until all have been heard without a break for a while. */
  async steadyAfter(time: number): Promise<number> {
    const runs = (): { since: number; last: number }[] =>
      PUBLISHED_KINDS.map((kind) => this.#runs.get(kind) ?? { since: 0, last: 0 });
    await until("every kind is published", () =>
      runs().every(({ since, last }) => last > Math.max(time, since) + 5000 && Date.now() - last < 2000),
    );
    return Math.max(time, ...runs().map(({ since }) => since));
  }

  stop(): void {
    this.#running.abort();
  }

  async #follow(bus: Bus, kind: Kind): Promise<void> {
    const { signal } = this.#running;
    for (; !signal.aborted; await sleep(100, signal)) {
      try {
        for await (const item of readTopic(bus.connection, { kind }, signal)) {
          if (item.type !== "heartbeat") continue;
          const [{ listing }, run, now] = [item.heartbeat, this.#runs.get(kind), Date.now()];
          const goesOn = run?.listing === listing && now - run.last < 2500;
          this.#runs.set(kind, { listing, since: goesOn ? run.since : now, last: now });
        }
      } catch {
        // A reader starts again after any failure, and the gap is what is measured.
      }
    }
  }
}
