// 50 apps of 10 + 10 pods go from 100/0 to 50/50, against a bare client that makes the same patches.
import { readFileSync } from "node:fs";
import type { KubeClient } from "@slipway/kube";
import {
  Cluster,
  keyOf,
  Pod,
  ReplicaSet,
  Secret,
  Service,
  SHIPPER_NAMESPACE,
  TRAFFIC_LABEL,
  TrafficTarget,
} from "@slipway/resources";
import { Follower } from "./follower.ts";
import { type BenchSandbox, CONTROLLER, type Figures, inSandbox, type Options } from "./sandbox.ts";
import { inRounds, timed } from "./statistics.ts";
import { forEach, namesOf } from "./workloads.ts";

interface Release {
  readonly app: string;
  readonly name: string;
  readonly isNew: boolean;
}

const namespace = "default";
const APPS = namesOf(50);
const PODS = 10;
const RELEASES: readonly Release[] = APPS.flatMap((app) =>
  [true, false].map((isNew) => ({ app, name: `${app}-${isNew ? "new" : "old"}`, isNew })),
);

export function shift(options: Options): Promise<Figures> {
  const services = options.external ? [] : ["gateway", "traffic"];
  return inSandbox(
    ["analysis=0", "stages=0", "ibu=0"],
    async (sandbox) => {
      const { client } = sandbox;
      const targets = new Follower(client, TrafficTarget);
      const weigh = (newWeight: number): Promise<TrafficTarget[]> =>
        forEach(RELEASES, ({ name, isNew }) =>
          client.patch(
            TrafficTarget,
            { namespace, name },
            { spec: specOf(isNew ? newWeight : 100 - newWeight) },
          ),
        );
      const achieved = (changed: readonly TrafficTarget[]): Promise<unknown> =>
        Promise.all(
          changed.map(({ metadata }) =>
            targets.until(
              keyOf(metadata),
              ({ status }) =>
                status?.observedGeneration === metadata.generation &&
                status?.conditions?.some((each) => each.type === "Ready" && each.status === "True") === true,
            ),
          ),
        );
      const reset = async (): Promise<void> => {
        await achieved(await weigh(0));
        await sandbox.quiet();
      };

      await joinItself(sandbox);
      await populate(client);
      await reset();
      const pods = (await client.list(Pod, { namespace })).filter(({ metadata }) =>
        metadata.name.includes("-new-"),
      );

      const figures = await inRounds(async () => {
        const count = sandbox.countWrites(CONTROLLER);
        const usage = sandbox.usageOf(...services);
        const cpuBefore = usage.cpuSeconds();
        const wallMs = await timed(async () => achieved(await weigh(50)));
        const ownCpuSeconds = usage.cpuSeconds() - cpuBefore;
        await sandbox.quiet();
        const { writes, events } = await count();
        await reset();

        const baselineMs = await sandbox.without(services, () =>
          timed(async () => {
            // Another controller cannot be stopped from here, so it is given nothing to act on.
            await (options.external ? touch(client) : weigh(50));
            const labels = {
              [options.external ? "baseline" : TRAFFIC_LABEL]: options.external
                ? String(Date.now())
                : "enabled",
            };
            await forEach(pods, ({ metadata }) => client.patch(Pod, metadata, { metadata: { labels } }));
          }),
        );
        await reset();
        return {
          wallSeconds: wallMs / 1000,
          baselineSeconds: baselineMs / 1000,
          ...(!options.external && { ownCpuSeconds }),
          writes,
          events,
        };
      });
      targets.stop();
      return { ...figures, wallRatio: figures.wallSeconds / figures.baselineSeconds };
    },
    options,
  );
}

function touch(client: KubeClient): Promise<unknown> {
  const metadata = { annotations: { baseline: String(Date.now()) } };
  return forEach(RELEASES, ({ name }) => client.patch(TrafficTarget, { namespace, name }, { metadata }));
}

function specOf(weight: number): TrafficTarget["spec"] {
  return { clusters: [{ name: "local", weight }] };
}

async function joinItself(sandbox: BenchSandbox): Promise<void> {
  const { env, processes } = sandbox.read();
  const metadata = { namespace: SHIPPER_NAMESPACE, name: "local" };
  const data = { token: btoa(env.SLIPWAY_TOKEN), "ca.crt": readFileSync(env.SLIPWAY_CA_FILE, "base64") };
  await sandbox.client.create(Secret, { metadata, data });
  const apiMaster = `https://127.0.0.1:${processes["kube-apiserver"]?.ports["https"]}`;
  await sandbox.client.create(Cluster, { metadata: { name: "local" }, spec: { apiMaster, region: "bench" } });
}

async function populate(client: KubeClient): Promise<void> {
  await forEach(APPS, (app) =>
    client.create(Service, {
      metadata: { namespace, name: app, labels: { "shipper-app": app, "shipper-lb": "production" } },
      spec: { selector: { "shipper-app": app, [TRAFFIC_LABEL]: "enabled" }, ports: [{ port: 80 }] },
    }),
  );
  const sets = new Follower(client, ReplicaSet);
  await forEach(RELEASES, async ({ app, name, isNew }) => {
    const labels = { "shipper-app": app, "shipper-release": name };
    const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "app:1" }] } };
    const spec = { replicas: PODS, selector: { matchLabels: labels }, template };
    await client.create(ReplicaSet, { metadata: { namespace, name }, spec });
    await sets.until(keyOf({ namespace, name }), ({ status }) => status?.readyReplicas === PODS);
    await client.create(TrafficTarget, {
      metadata: { namespace, name, labels },
      spec: specOf(isNew ? 0 : 100),
    });
  });
  sets.stop();
}
