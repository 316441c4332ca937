import { randomBytes } from "node:crypto";
import { constants } from "node:os";
import { findInstallation, gatewayPod } from "@slipway/cluster/installation";
import { KubeClient, loadCredentials, PooledTransport } from "@slipway/kube";
import { Namespace } from "@slipway/resources";
import { shellWord } from "../../shell-word.ts";
import { shipGoodAndBad } from "../good-and-bad.ts";
import { APP } from "../manifests.ts";
import { Narrator } from "../narrator.ts";
import { appBeside } from "./manifests.ts";

/** Runs the canary demo with real pods, on a cluster that has Slipway. It writes only in a namespace of its own. */
export async function demoOnCluster(context: string, { once }: { readonly once: boolean }): Promise<void> {
  const client = new KubeClient(new PooledTransport(loadCredentials(undefined, context)));
  const installation = await findInstallation(client);
  if (installation === undefined) {
    throw new Error(
      `Slipway is not installed in the context ${context}. Build its image, and then, as docs/getting-started/install.md says:\n` +
        `  helm install slipway deploy/chart --kube-context ${shellWord(context)} --namespace slipway-system --create-namespace --wait`,
    );
  }
  const namespace = `slipway-demo-${randomBytes(3).toString("hex")}`;
  const app = appBeside(await gatewayPod(client, installation), namespace, installation.instanceId);
  const narrator = new Narrator();
  const stuck = (what: string): Error =>
    new Error(
      `the Rollout ${what}. Can the cluster pull Slipway's image in a new namespace, and are its services up?`,
    );
  narrator.say(
    `Slipway demo, in the namespace ${namespace} of ${context}. The pods and their requests are real.`,
  );

  const interruption = new Promise<NodeJS.Signals>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, resolve);
  });
  async function play(): Promise<undefined> {
    await shipGoodAndBad({ ...app, client, narrator, namespace, stuck });
    if (once) return undefined;
    narrator.heading("The app is still there. To look at it, in another terminal:");
    narrator.say(`  slipway get rollout ${APP} --context ${shellWord(context)} -n ${namespace}`);
    narrator.say("\nCtrl-C removes its namespace.");
    return new Promise(() => setInterval(() => {}, 3600_000));
  }

  await client.create(Namespace, { metadata: { name: namespace } });
  const signal = await Promise.race([play(), interruption]).finally(async () => {
    await client.delete(Namespace, { name: namespace });
    client.disconnect();
  });
  if (signal !== undefined) process.exit(128 + constants.signals[signal]);
}
