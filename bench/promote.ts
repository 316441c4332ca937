// From sending the patch that verifies Freight until the Promotion downstream exists, among 1,000 Stages.
import type { KubeClient } from "@slipway/kube";
import { Freight, keyOf, Project, ProjectConfig, Promotion, Stage, timestamp } from "@slipway/resources";
import { freightId } from "../services/stages/src/model/freight-identity.ts";
import { Follower } from "./follower.ts";
import { type Figures, inSandbox, type Options } from "./sandbox.ts";
import { median, percentile, timed } from "./statistics.ts";
import { forEach, namesOf } from "./workloads.ts";

const PROJECTS = namesOf(100, "project");
/** In a line. Only the second is promoted to by itself. */
const STAGES = namesOf(10, "stage");
const origin = { kind: "Warehouse", name: "app" } as const;

export function promote(options: Options): Promise<Figures> {
  return inSandbox(
    ["analysis=0", "traffic=0", "ibu=0"],
    async (sandbox) => {
      const { client } = sandbox;
      const projects = new Follower(client, Project);
      const freight = await forEach(PROJECTS, async (name) => {
        await client.create(Project, { metadata: { name } });
        await projects.until(
          keyOf({ name }),
          ({ status }) =>
            status?.conditions?.some((each) => each.status === "True" && each.type === "Ready") === true,
        );
        return populate(client, name);
      });
      await sandbox.quiet();

      const [promotions, stages] = [new Follower(client, Promotion), new Follower(client, Stage)];
      const [waits, patches]: [number[], number[]] = [[], []];
      for (const { metadata } of freight) {
        const { namespace } = metadata;
        const created = promotions.next((each) => each.metadata.namespace === namespace);
        const status = { verifiedIn: { "stage-0": { verifiedAt: timestamp(Date.now()) } } };
        const waited = timed(() => created);
        patches.push(
          await timed(() => client.patch(Freight, metadata, { status }, { subresource: "status" })),
        );
        waits.push(await waited);
        await stages.until(
          keyOf({ namespace, name: "stage-1" }),
          (stage) =>
            stage.status?.conditions?.some((each) => each.type === "Ready" && each.status === "True") ===
            true,
        );
      }
      for (const follower of [projects, promotions, stages]) follower.stop();
      const [p50Ms, baselineP50Ms] = [median(waits), median(patches)];
      return { p50Ms, p99Ms: percentile(waits, 0.99), baselineP50Ms, p50Ratio: p50Ms / baselineP50Ms };
    },
    options,
  );
}

async function populate(client: KubeClient, namespace: string): Promise<Freight> {
  const promotionPolicies = [{ stageSelector: { name: "stage-1" }, autoPromotionEnabled: true }];
  await client.create(ProjectConfig, {
    metadata: { namespace, name: namespace },
    spec: { promotionPolicies },
  });
  const promotionTemplate = { spec: { steps: [{ uses: "compose-output", config: { done: true } }] } };
  for (const [index, name] of STAGES.entries()) {
    const sources = index === 0 ? { direct: true } : { stages: STAGES.slice(index - 1, index) };
    await client.create(Stage, {
      metadata: { namespace, name },
      spec: { requestedFreight: [{ origin, sources }], promotionTemplate },
    });
  }
  const contents = { images: [{ repoURL: "registry.test/app", tag: "1" }] };
  return client.create(Freight, {
    metadata: { namespace, name: freightId(origin, contents) },
    origin,
    ...contents,
  });
}
