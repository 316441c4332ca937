import { spawnSync } from "node:child_process";
import { join } from "node:path";
import {
  AnalysisTemplate,
  DEFAULT_NAMESPACE,
  IBU_NAME,
  IBU_VERIFY_ANNOTATION,
  ImageBasedUpgrade,
} from "@slipway/resources";
import { address, readPlan } from "../../cluster/plan.ts";
import { thisSlipway } from "../../cluster/processes.ts";
import { createScratchHost } from "../../host/index.ts";
import { onExit } from "../../on-exit.ts";
import { toStderr } from "../../progress.ts";
import { startRegistry } from "../../servers/registry.ts";
import type { Scenario, DemoContext } from "../sandbox.ts";
import { UpgradableNode } from "./node.ts";
import { UpgradeDemo } from "./demo.ts";

const REF = { name: IBU_NAME };

export const scenario: Scenario = {
  preface: [
    "A node moves to a new OS image. Then it is given one that fails verification, and comes back by itself.",
    "Real: the control plane, the registry, ostree and its sysroot (in a temporary folder), and Prep's Jobs.",
    "Stand-ins: the kubelet runs those Jobs as local processes; a reboot only follows the default boot entry;",
    "and the metric is a constant. Nothing on this machine is upgraded or rebooted.",
  ],
  sandbox: { replicas: ["traffic=0", "stages=0"] },

  async play(context, slipway) {
    const { layout, client, narrator, atEnd } = context;
    const registry = await startRegistry();
    atEnd(() => registry.close());
    const dir = join(layout.dir, "host");
    // For root, ostree makes each deployment immutable, and Ctrl-C leaves no time to close the host.
    atEnd(onExit(() => spawnSync("chattr", ["-R", "-f", "-i", dir])));
    const host = await createScratchHost(dir, { progress: toStderr });
    const node = new UpgradableNode({ sandboxDir: layout.dir, client, slipway: thisSlipway(), host });
    atEnd(() => node.close());
    const imageOf = (version: string): string => `${registry.host}/edge-os:${version}`;
    for (const version of ["2.0.0", "3.0.0", "4.0.0"])
      await node.pushSeed(await host.commitOs({ version }), imageOf(version));
    await node.startService();
    const demo = new UpgradeDemo(context, node);
    await demo.until("Idle", "True");

    async function upgrade(version: string, successRate: number, ends: "True" | "False"): Promise<void> {
      const template = await createTemplate(context, version, successRate);
      await client.patch(ImageBasedUpgrade, REF, {
        metadata: { annotations: { [IBU_VERIFY_ANNOTATION]: template } },
        spec: { seedImageRef: { version, image: imageOf(version) } },
      });
      await demo.stage("Prep", "True");
      await demo.stage("Upgrade", ends);
      await demo.stage("Idle", "True");
      if (demo.booted !== "rhcos_2.0.0") throw new Error(`the node ended on stateroot ${demo.booted}`);
    }

    narrator.heading("From 1.0.0 to 2.0.0");
    await upgrade("2.0.0", 0.99, "True");
    narrator.heading("To 3.0.0, which serves too many errors");
    await upgrade("3.0.0", 0.6, "False");
    if (!demo.hasBooted("rhcos_3.0.0")) throw new Error("3.0.0 failed before it was ever booted");
    narrator.say("\nThe node is on 2.0.0, and the other stateroots are gone.");

    await client.patch(ImageBasedUpgrade, REF, {
      metadata: { annotations: { [IBU_VERIFY_ANNOTATION]: null } },
    });
    const ending = new AbortController();
    const rebooting = demo.rebootOnRequest(ending.signal);
    atEnd(() => {
      ending.abort();
      return rebooting;
    });
    return [
      `${slipway} ibu status`,
      `${slipway} ibu stage Prep --image ${imageOf("4.0.0")} --seed-version 4.0.0 --wait`,
      `${slipway} ibu stage Upgrade --wait`,
      `${slipway} ibu stage Rollback --wait`,
    ];
  },
};

async function createTemplate(
  { client, layout }: DemoContext,
  version: string,
  successRate: number,
): Promise<string> {
  const name = `success-rate-${version}`;
  const prometheus = {
    address: `http://${address(readPlan(layout).ports.prometheus.http)}`,
    query: `vector(${successRate})`,
  };
  await client.create(AnalysisTemplate, {
    metadata: { namespace: DEFAULT_NAMESPACE, name },
    spec: {
      metrics: [{ name: "success-rate", successCondition: "result[0] >= 0.95", provider: { prometheus } }],
    },
  });
  return name;
}
